//! Turning the server's frames into the stream, on the game's thread.

use std::time::Duration;

use q3_abi::MAX_CLIENTS;
use q3_base::Info;
use q3_server::{Desk, Frame, FrameNum, PlayerId};

use crate::privacy::{self, Company};
use crate::stream::{Level, Outlook, Picture, State};
use crate::{camera, roles};

/// The milliseconds between key frames. A seek reads no further than this.
const KEY_INTERVAL: i32 = 10_000;
/// How often the game is asked for the scores. A client that shows them asks as often.
const SCORES_INTERVAL: Duration = Duration::from_secs(2);
/// The settings in which a viewer's server must agree with the match's.
pub const LEVEL_SETTINGS: [&str; 5] =
    ["com_gamename", "com_protocol", "com_legacyprotocol", "protocol", "sv_dlURL"];

/// The writing end of the stream.
#[derive(Default)]
pub struct Capture {
    state: State,
    /// The latest frame.
    pub frame: Vec<u8>,
    /// The server's number for it.
    frame_number: FrameNum,
    /// The game's time at the last key frame.
    key_at: i32,
    /// How often the level's configstrings had changed by the latest frame.
    string_changes: u64,
    /// Whether anyone has been renamed since then.
    pub has_new_names: bool,
    scores_due: Duration,
    /// How many times the game has been asked for scores and has given none, and whether it has
    /// been asked since the latest frame.
    unanswered: usize,
    has_asked: bool,
    is_at_intermission: bool,
}

impl Capture {
    /// Writes the next frame, as a key frame if one is wanted or due.
    pub fn take(&mut self, frame: &mut Frame<'_>, wants_key: bool) {
        let roster = frame.roster();
        self.state.prefetch(roster.changed);
        let (match_id, time) = (frame.terms().id, frame.time());
        let is_new_match = !self.state.is_whole() || self.state.match_id != match_id;
        let is_key = wants_key || is_new_match || time - self.key_at >= KEY_INTERVAL;
        let level = is_key.then(|| self.level(frame));
        if is_key {
            self.key_at = time;
        }
        if is_new_match {
            (self.state.scores, self.scores_due) = Default::default();
        }

        let (mut players, mut company) = (Vec::with_capacity(MAX_CLIENTS), Company::default());
        let has_new_names = std::mem::take(&mut self.has_new_names) || is_key;
        for (id @ PlayerId { slot, serial }, is_bot) in frame.playing() {
            *if is_bot { &mut company.bots } else { &mut company.people } |= 1 << slot.index();
            let is_known =
                !has_new_names && self.state.seat(slot).is_some_and(|it| it.serial == serial);
            players
                .push((id, if is_known { None } else { frame.player(slot).map(|it| &**it.name) }));
        }
        let takes_part =
            |slot| frame.player_state(slot).is_some_and(|it| roles::takes_part(slot, &it));
        let overview = if players.iter().any(|(id, _)| takes_part(id.slot)) {
            Outlook::default()
        } else {
            let [eye, _] = level.as_ref().unwrap_or(&self.state.level).camera;
            frame.look_from(eye)
        };
        frame.work_out_outlooks();
        let mut sights = Vec::with_capacity(players.len() + 1);
        sights
            .extend(players.iter().filter_map(|(id, _)| frame.outlook(id.slot)).chain([&overview]));

        let commands = privacy::public(frame.remarks(), company);
        let mut scores = privacy::scores(frame.remarks());
        self.unanswered += usize::from(std::mem::take(&mut self.has_asked) && scores.is_empty());
        if is_new_match || scores.is_empty() && !players.is_empty() {
            scores.clone_from(&self.state.scores);
        }
        let strings = frame.gamestate().configstrings;
        let old_changes = std::mem::replace(&mut self.string_changes, strings.changes());
        let is_next = std::mem::replace(&mut self.frame_number, roster.frame) + 1 == roster.frame;
        let picture = Picture {
            match_id,
            time,
            strings: (is_key || old_changes != strings.changes()).then_some(strings),
            players: &players,
            player: |slot| frame.player_state(slot).unwrap_or_default(),
            sights: &sights,
            present: roster.present,
            changed: if is_next { roster.changed } else { roster.present },
            entity: |number| frame.entity(number),
            commands: &commands,
            scores: (is_key || scores != self.state.scores).then_some(&scores),
        };
        self.frame.clear();
        self.state.write(level, picture, &mut self.frame);
        self.watch_for_intermission();
    }

    fn level(&self, frame: &Frame<'_>) -> Level {
        let (known, gamestate) = (&self.state.level, frame.gamestate());
        let (id, mut settings) = (frame.terms().first_id, Info::new());
        for name in LEVEL_SETTINGS {
            let value = frame.env().cvars.value(name).map(|value| value.text());
            // A URL that an info string cannot carry does not reach players either.
            let _ = settings.push(name, value.unwrap_or_default());
        }
        let is_known = self.state.is_whole() && known.id == id;
        Level {
            id,
            map: frame.map().into(),
            checksum_feed: gamestate.checksum_feed,
            settings,
            camera: if is_known { known.camera } else { camera::find(frame.entity_text()) },
            baselines: gamestate.history.baselines().copied().collect(),
        }
    }

    /// The final scores are wanted at once.
    fn watch_for_intermission(&mut self) {
        let first = self.state.players().next();
        let is_over =
            first.is_some_and(|(_, it)| it.player.move_kind == roles::moves::AT_INTERMISSION);
        if std::mem::replace(&mut self.is_at_intermission, is_over) != is_over {
            self.scores_due = Duration::ZERO;
        }
    }

    /// Asks the game for the scores, if it is time to.
    pub fn tend(&mut self, desk: &mut Desk<'_>) {
        if desk.env.now() < self.scores_due {
            return;
        }
        // A mod may count the question against a flood limit, so those who mind least come first.
        let mut askers: Vec<_> = desk.players().filter(|player| player.is_playing).collect();
        askers.sort_by_key(|it| {
            let seat = self.state.seat(it.id.slot);
            (!it.is_bot(), seat.is_none_or(|seat| roles::takes_part(it.id.slot, &seat.player)))
        });
        if let Some(turn) = self.unanswered.checked_rem(askers.len()) {
            desk.ask_as(askers[turn].id, "score");
            (self.scores_due, self.has_asked) = (desk.env.now() + SCORES_INTERVAL, true);
        }
    }
}
