//! Turning the server's frames into the stream, on the game's thread.

use std::time::Duration;

use q3_abi::{ClientNum, PlayerState};
use q3_base::Info;
use q3_server::{Desk, Frame, PlayerId};

use crate::privacy::{self, Company};
use crate::stream::{Level, Picture, Sight, State};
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
    /// The game's time at the last key frame.
    key_at: i32,
    /// How often the level's configstrings had changed by the latest frame.
    string_changes: u64,
    sights: Vec<Sight>,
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

        let (mut players, mut company) =
            (Vec::with_capacity(self.sights.len()), Company::default());
        self.sights.clear();
        for player in frame.players().filter(|player| player.is_playing) {
            let (PlayerId { slot, serial }, view) = (player.id, frame.view(player.id.slot));
            *if player.is_bot() { &mut company.bots } else { &mut company.people } |=
                1 << slot.index();
            players.push((slot, serial, &**player.name, without_bookkeeping(view.player)));
            let (entities, hidden_areas) = (view.selection.entities, view.hidden_areas);
            self.sights.push(Sight { entities, hidden_areas });
        }
        self.sights.push(if players.iter().any(|(slot, .., it)| roles::takes_part(*slot, it)) {
            Sight::default()
        } else {
            let [eye, _] = level.as_ref().unwrap_or(&self.state.level).camera;
            let (entities, hidden_areas) = frame.look_from(eye);
            Sight { entities, hidden_areas }
        });
        self.watch_for_intermission(&players);

        let commands = privacy::public(frame.remarks(), company);
        let mut scores = privacy::scores(frame.remarks());
        self.unanswered += usize::from(std::mem::take(&mut self.has_asked) && scores.is_empty());
        if is_new_match || scores.is_empty() && !players.is_empty() {
            scores.clone_from(&self.state.scores);
        }
        let strings = frame.gamestate().configstrings;
        let old_changes = std::mem::replace(&mut self.string_changes, strings.changes());
        let picture = Picture {
            match_id,
            time,
            strings: (is_key || old_changes != strings.changes()).then_some(strings),
            players: &players,
            sights: &self.sights,
            entities: frame.entities(),
            commands: &commands,
            scores: (is_key || scores != self.state.scores).then_some(&scores),
        };
        self.frame.clear();
        self.state.write(level, picture, &mut self.frame);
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
    fn watch_for_intermission(&mut self, players: &[(ClientNum, u64, &[u8], PlayerState)]) {
        let is_over = players.iter().any(|(.., it)| it.move_kind == roles::moves::AT_INTERMISSION);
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

/// Leaves out the game's own counters, which change all the time and which no client is sent.
fn without_bookkeeping(player: PlayerState) -> PlayerState {
    PlayerState {
        external_event_time: 0,
        move_frame_count: 0,
        jump_pad_frame: 0,
        entity_event_sequence: 0,
        ..player
    }
}
