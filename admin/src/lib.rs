//! Looking after a server: moderation, timers, tokens, events and match reports, with any mod.
//!
//! [`Admin`] is a feature, and runs on the game thread. It has no socket. What other threads may
//! read, it puts into the [`Hub`], from which `q3-admin-web` serves the API and the webhooks.

mod audit;
mod chronicle;
mod demo_notes;
pub mod duration;
pub mod event;
mod files;
mod hub;
mod moderation;
mod mutes;
mod refusal;
mod sanctions;
mod scribe;
pub mod secrets;
mod seen;
pub mod text;
mod timers;
mod tokens;
mod words;

/// Typed handles for the settings that `src/settings.toml` declares.
pub mod settings {
    include!(concat!(env!("OUT_DIR"), "/settings.rs"));
}

use std::sync::Arc;

use q3_bans::Register;
use q3_base::Words;
use q3_cvar::{Command, Cvars, Table};
use q3_demos::DemoStore;
use q3_server::{Desk, Env, Feature, MatchEvent, MatchEventKind, Player, Word};

pub use chronicle::{MatchReport, Participant};
pub use hub::{Batch, Entry, Hub};
pub use moderation::{Measure, Order};
pub use refusal::{Cause, Refusal};
pub use sanctions::Sanction;
pub use tokens::{Caller, Role, TokenHash};

use chronicle::Chronicle;
use mutes::Mutes;
use sanctions::Numbers;
use scribe::Scribe;
use seen::Seen;
use settings::{SV_ADMIN_PORT, SV_ADMIN_WEBHOOK};
use timers::Timers;
use tokens::Tokens;

/// The `admin` word, and all that stands behind it.
pub struct Admin {
    bans: Register,
    mutes: Mutes,
    numbers: Numbers,
    timers: Timers,
    tokens: Tokens,
    seen: Seen,
    chronicle: Chronicle,
    hub: Arc<Hub>,
    scribe: Scribe,
    /// The token whose command is running.
    acting: Option<String>,
}

/// Whether the API or a webhook is asked for, so that events and reports are kept.
fn has_listeners(cvars: &Cvars) -> bool {
    cvars.get(SV_ADMIN_PORT) != 0 || !cvars.get(SV_ADMIN_WEBHOOK).is_empty()
}

impl Admin {
    /// Keeps its bans in `bans`.
    pub fn new(bans: Register) -> Self {
        let (mutes, numbers, timers, tokens, seen, chronicle, hub, scribe) = Default::default();
        Self { bans, mutes, numbers, timers, tokens, seen, chronicle, hub, scribe, acting: None }
    }

    /// What other threads may read.
    pub fn hub(&self) -> &Arc<Hub> {
        &self.hub
    }

    /// `store`, wrapped so that each match's report can name the demos made during it.
    pub fn watch_demos(&self, store: Box<dyn DemoStore>) -> Box<dyn DemoStore> {
        self.chronicle.demos.watch(store)
    }

    /// Has the last few results kept in memory for a status page, even with no other listener.
    pub fn keep_results(&mut self, is_wanted: bool) {
        self.chronicle.keeps_results = is_wanted;
    }

    /// Names the token on whose behalf console commands run from now on.
    pub fn act_for(&mut self, token: Option<&str>) {
        self.acting = token.map(String::from);
    }
}

impl Feature for Admin {
    fn settings(&self) -> Option<&'static Table> {
        Some(&settings::TABLE)
    }

    fn words(&self) -> &'static [Word] {
        &words::WORDS
    }

    fn run(&mut self, command: &Command, desk: &mut Desk<'_>) {
        words::run(self, command, desk);
    }

    fn vetoes_command(&mut self, player: &Player<'_>, words: &Words) -> bool {
        self.mutes.silences(player.id, words)
    }

    fn vetoes_voice(&mut self, player: &Player<'_>) -> bool {
        self.mutes.of(player.id).is_some()
    }

    fn hear(&mut self, event: &MatchEvent, env: &mut Env) {
        if let MatchEventKind::Joined { player, address: Some(address), .. } = event.kind {
            self.mutes.greet(player, address.ip(), env);
        }
        self.seen.hear(event, env);
        self.chronicle.hear(event, env, &self.hub, &mut self.scribe);
    }

    fn tend(&mut self, desk: &mut Desk<'_>) {
        if desk.env.is_checking() {
            return;
        }
        self.timers.tend(desk);
        self.mutes.tend(desk);
        self.tokens.tend(desk.env, &self.hub);
        self.seen.tend(desk.env, &mut self.scribe);
        self.chronicle.tend(desk, &self.hub, &mut self.scribe);
    }

    fn is_busy(&self) -> bool {
        !self.timers.is_empty() || self.seen.is_behind()
    }

    fn close(&mut self, env: &mut Env) {
        self.chronicle.end_match(None, env, &self.hub, &mut self.scribe);
        self.seen.save(env, &mut self.scribe);
        self.scribe.wait();
    }
}
