//! Reaching a feature from outside, between rounds.

use q3_base::Words;
use q3_cvar::{Command, Origin};

use super::Server;
use crate::commands::{self, Context};
use crate::feature::{Desk, Feature};
use crate::parts::Parts;

impl Server {
    /// The feature of type `F`, if the server has one.
    pub fn feature<F: Feature>(&mut self) -> Option<&mut F> {
        self.parts.features.find()
    }

    /// Gives that feature its desk for `work`, and then carries out the requests left there.
    pub fn with_feature<F: Feature, T>(
        &mut self,
        work: impl FnOnce(&mut F, &mut Desk<'_>) -> T,
    ) -> Option<T> {
        let Self { stage, parts, .. } = self;
        let Parts { env, outputs, clients, features, .. } = parts;
        env.catch_up();
        features.tell(&mut outputs.match_events, env);
        let mut desk = Desk::new(env, &clients.slots, stage.level());
        let outcome = work(features.find()?, &mut desk);
        let requests = desk.into_requests();
        if stage.level().is_some() {
            stage.play(parts, |live| commands::carry_out(&mut Context::Running(live), requests));
        } else {
            // With no game, nothing can fail.
            let _ = commands::carry_out(&mut Context::Idle(parts), requests);
        }
        Some(outcome)
    }

    /// As [`Self::run_command`], for words that must not be split again.
    pub fn run_words(&mut self, words: Words) -> Vec<u8> {
        self.parts.env.catch_up();
        self.parts.env.output.begin_capture();
        let command = Command { words, origin: Origin::CONSOLE, hints: Vec::new() };
        self.stage.execute(&mut self.parts, &command);
        self.parts.env.output.end_capture()
    }
}
