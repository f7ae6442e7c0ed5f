//! What a feature may touch while it runs a word or does its chores.

use q3_base::{BStr, BString, Words};
use q3_cvar::Origin;

use crate::clients::{Player, Slots, quotable};
use crate::env::Env;
use crate::level::{Level, map_file};
use crate::match_event::PlayerId;
use crate::report::{MatchState, Report};

/// Something that may reach the game, and so waits until the feature has returned.
#[derive(Debug)]
pub enum Request {
    Drop(PlayerId, BString),
    Run(BString, Origin),
    Ask(PlayerId, Words),
    /// A reliable command, for one player or for all.
    Send(Option<PlayerId>, BString),
}

/// Which map is running.
#[derive(Clone, Copy, Debug)]
pub struct MapId<'a> {
    /// Its name.
    pub name: &'a BStr,
    /// The checksum of its file.
    pub checksum: i32,
}

/// A feature's view of the server.
pub struct Desk<'a> {
    /// The settings, the files and the console's output.
    pub env: &'a mut Env,
    slots: &'a Slots,
    level: Option<&'a Level>,
    requests: Vec<Request>,
}

impl<'a> Desk<'a> {
    pub(crate) fn new(env: &'a mut Env, slots: &'a Slots, level: Option<&'a Level>) -> Self {
        Self { env, slots, level, requests: Vec::new() }
    }

    /// Answers the command with one line.
    pub fn reply(&mut self, line: impl std::fmt::Display) {
        self.env.output.line(line);
    }

    /// The running map, if the game wanted navigation for bots there and got none.
    pub fn map_without_navigation(&self) -> Option<MapId<'a>> {
        let level = self.level.filter(|level| level.bots.navigation_problem().is_some())?;
        Some(MapId { name: level.name.as_ref(), checksum: level.map_checksum })
    }

    /// Everyone who has a slot.
    pub fn players(&self) -> impl Iterator<Item = Player<'a>> + use<'a> {
        self.slots.players()
    }

    /// The match as it stands.
    pub fn report(&self) -> Report {
        Report::of(self.env, self.slots, self.level)
    }

    /// How far the match has come. This is cheap enough for every frame.
    pub fn match_state(&self) -> MatchState {
        MatchState::of(self.slots, self.level)
    }

    /// The names of all maps, sorted.
    pub fn maps(&self) -> Vec<BString> {
        map_file::names(&self.env.files)
    }

    /// Shows `text` as chat from the server, to one player or to all.
    pub fn tell(&mut self, player: Option<PlayerId>, text: &[u8]) {
        let command = [b"chat \"", &*quotable(text), b"\""].concat();
        self.requests.push(Request::Send(player, command.into()));
    }

    /// The player that a number or a name stands for. If there is none, the operator is told.
    pub fn find_player(&mut self, handle: &[u8]) -> Option<Player<'a>> {
        self.slots.player(self.slots.find_player(handle, &mut self.env.output)?)
    }

    /// The player in the slot that `text` gives. If there is none, the operator is told.
    pub fn find_slot_holder(&mut self, text: &[u8]) -> Option<Player<'a>> {
        self.slots.player(self.slots.find_slot_holder(text, &mut self.env.output)?)
    }

    /// Has a player dropped, and everyone told why.
    pub fn drop_player(&mut self, player: PlayerId, reason: &[u8]) {
        self.requests.push(Request::Drop(player, reason.into()));
    }

    /// Gives the game a command in a player's name. The player does not get the answer, which is
    /// among the next frame's remarks.
    pub fn ask_as(&mut self, player: PlayerId, command: &str) {
        self.requests.push(Request::Ask(player, Words::parse(command)));
    }

    /// Queues console text, which will have the rights of `origin`.
    pub fn queue(&mut self, text: &[u8], origin: Origin) {
        self.requests.push(Request::Run(text.into(), origin));
    }

    pub(crate) fn into_requests(self) -> Vec<Request> {
        self.requests
    }
}
