//! The seam at which a crate outside adds to the server.
//!
//! A feature owns its state. It can add console words, refuse joins, commands and voice, listen to
//! the match events, and watch or filter the frames. It is never called from inside itself, because it cannot
//! call the game: it leaves requests on the [`Desk`], which are carried out after it has returned.

mod desk;
mod word;

use std::any::Any;
use std::net::SocketAddr;
use std::path::Path;

use q3_base::{BString, Info, Words};
use q3_botlib_bridge::Supply;
use q3_cvar::{Command, Table};

pub use desk::{Desk, MapId, Request};
pub use word::{Argument, Word};

use crate::clients::Player;
use crate::env::Env;
use crate::frame::Onlooker;
use crate::match_event::{MatchEvent, Stream};
use crate::sightlines::Filter;

/// Something that the server can do without. Every method has a default that does nothing.
#[expect(unused_variables, reason = "the defaults name their arguments for the reader")]
pub trait Feature: Any {
    /// Its settings.
    fn settings(&self) -> Option<&'static Table> {
        None
    }

    /// Its console words. None may be one that mods use.
    fn words(&self) -> &'static [Word] {
        &[]
    }

    /// Runs one of its words. The sender's rights and the number of arguments have been checked.
    fn run(&mut self, command: &Command, desk: &mut Desk<'_>) {}

    /// Why a visitor may not join, or may not stay with a new userinfo.
    fn veto_visitor(&mut self, visitor: &Visitor<'_>, env: &mut Env) -> Option<BString> {
        None
    }

    /// Whether a player's command is kept from the game.
    fn vetoes_command(&mut self, player: &Player<'_>, words: &Words) -> bool {
        false
    }

    /// Whether a player's speech is kept from the others.
    fn vetoes_voice(&mut self, player: &Player<'_>) -> bool {
        false
    }

    /// Whether the game may not open the file at `path`, in the home folder, for writing.
    fn vetoes_write(&self, path: &Path, env: &Env) -> bool {
        false
    }

    /// Whether the server must quit instead of starting another match.
    fn vetoes_next_match(&self) -> bool {
        false
    }

    /// Why this process loads no maps, if it is there for something else.
    fn vetoes_maps(&self) -> Option<&'static str> {
        None
    }

    /// Offers `load` navigation for the map with this checksum, whose own cannot be used. It is
    /// asked as the map loads, and again before each match until `load` has taken a file.
    fn supply_navigation(
        &mut self,
        checksum: i32,
        env: &Env,
        load: &mut dyn FnMut(&[u8]) -> bool,
    ) -> Supply {
        Supply::Never
    }

    /// Whether it takes over an `addbot`, which the game then does not see.
    fn holds_bot(&mut self, command: &Command, desk: &mut Desk<'_>) -> bool {
        false
    }

    /// Takes a match event, after the round in which it happened.
    fn hear(&mut self, event: &MatchEvent, env: &mut Env) {}

    /// Does its chores: once a frame, and after commands have run.
    fn tend(&mut self, desk: &mut Desk<'_>) {}

    /// Whether it has chores even while no map runs.
    fn is_busy(&self) -> bool {
        false
    }

    /// Saves what it can, because the process is about to end or to change to another mod.
    fn close(&mut self, env: &mut Env) {}

    /// Itself, if it watches frames.
    fn onlooker(&mut self) -> Option<&mut dyn Onlooker> {
        None
    }

    /// Itself, if it keeps entities from players. Only the first feature that does is asked.
    fn filter(&mut self) -> Option<&mut dyn Filter> {
        None
    }
}

/// Someone who has proved an address, and asks for a slot or has one.
#[derive(Clone, Copy, Debug)]
pub struct Visitor<'a> {
    /// Where from.
    pub address: SocketAddr,
    /// Its settings, with the true `ip`.
    pub userinfo: &'a Info,
    /// Whether it asks for a connection. If not, it has one and is changing its userinfo.
    pub is_connecting: bool,
    /// Whether it has a slot already.
    pub has_slot: bool,
}

/// The features of a server. The first to veto decides.
#[derive(Default)]
pub struct Features(pub(crate) Vec<Box<dyn Feature>>);

impl Features {
    /// Why a visitor may not join, or may not stay with a new userinfo.
    pub fn veto_visitor(&mut self, visitor: &Visitor<'_>, env: &mut Env) -> Option<BString> {
        self.0.iter_mut().find_map(|feature| feature.veto_visitor(visitor, env))
    }

    /// Whether a player's command is kept from the game.
    pub fn veto_command(&mut self, player: &Player<'_>, words: &Words) -> bool {
        self.0.iter_mut().any(|feature| feature.vetoes_command(player, words))
    }

    /// Whether a player's speech is kept from the others.
    pub fn veto_voice(&mut self, player: &Player<'_>) -> bool {
        self.0.iter_mut().any(|feature| feature.vetoes_voice(player))
    }

    /// The feature of type `F`.
    pub(crate) fn find<F: Feature>(&mut self) -> Option<&mut F> {
        self.0.iter_mut().find_map(|feature| (&mut **feature as &mut dyn Any).downcast_mut())
    }

    pub(crate) fn veto_write(&self, path: &Path, env: &Env) -> bool {
        self.0.iter().any(|feature| feature.vetoes_write(path, env))
    }

    pub(crate) fn supply_navigation(
        &mut self,
        checksum: i32,
        env: &Env,
        load: &mut dyn FnMut(&[u8]) -> bool,
    ) -> Supply {
        let mut answers = self.0.iter_mut().map(|it| it.supply_navigation(checksum, env, load));
        answers.find(|&answer| answer != Supply::Never).unwrap_or(Supply::Never)
    }

    pub(crate) fn veto_next_match(&self) -> bool {
        self.0.iter().any(|feature| feature.vetoes_next_match())
    }

    pub(crate) fn veto_maps(&self) -> Option<&'static str> {
        self.0.iter().find_map(|feature| feature.vetoes_maps())
    }

    /// Passes on the match events that they have not heard.
    pub(crate) fn tell(&mut self, events: &mut Stream, env: &mut Env) {
        if events.has_news() {
            for event in events.news() {
                self.0.iter_mut().for_each(|feature| feature.hear(event, env));
            }
        }
    }

    pub(crate) fn close(&mut self, env: &mut Env) {
        self.0.iter_mut().for_each(|feature| feature.close(env));
    }

    pub(crate) fn are_busy(&self) -> bool {
        self.0.iter().any(|feature| feature.is_busy())
    }

    /// Every word, with the place of its feature in the list.
    pub(crate) fn words(&self) -> impl Iterator<Item = (usize, &'static Word)> {
        let features = self.0.iter().enumerate();
        features.flat_map(|(index, feature)| feature.words().iter().map(move |word| (index, word)))
    }

    pub(crate) fn filter(&mut self) -> Option<&mut dyn Filter> {
        self.0.iter_mut().find_map(|feature| feature.filter())
    }

    pub(crate) fn onlookers(&mut self) -> impl Iterator<Item = &mut dyn Onlooker> {
        self.0.iter_mut().filter_map(|feature| feature.onlooker())
    }
}
