//! The stage: the running level and its game, and all that can replace them.
//!
//! It lends them out as a [`Live`], and is the only place that asks whether a map runs. It also
//! keeps the schedule of frames, and deals with a failure of the game once the `Live` has gone.

mod change;
mod check;
mod configure;
mod console;
mod record;
mod recovery;
mod restart;
mod rotation;
mod tick;

use std::time::Duration;

use q3_abi::Result;
use q3_vm::NativeTrust;
use rand::Rng;
use tracing::span::EnteredSpan;

pub use configure::{configure, layout, open_files};

use crate::commands::Context;
use crate::env::Env;
use crate::game::{Game, Loader, PluginLayer, Route};
use crate::level::Level;
use crate::live::Live;
use crate::parts::Parts;
use recovery::Recovery;
use rotation::Rotation;

/// A level with its game.
struct Running {
    /// It points into the game's memory, so it comes first and is dropped first.
    level: Level,
    game: Game,
    /// Names the map in the log.
    span: EnteredSpan,
}

/// The place of the running level, and what carries over from one to the next.
pub struct Stage {
    running: Option<Running>,
    plugins: PluginLayer,
    loader: Loader,
    recovery: Recovery,
    rotation: Rotation,
    next_frame: Duration,
    /// The latest server id. It goes up by one each time that a game starts.
    last_id: i32,
}

impl Stage {
    /// With no level. Ids start at random, so that none is left over from an earlier process.
    pub fn new(env: &mut Env, trust: NativeTrust) -> Self {
        let qmm = q3_qmm::Qmm::default();
        Self {
            running: None,
            plugins: PluginLayer { qmm: qmm.clone(), trust, route: Route::Closed },
            loader: Loader { time_limit: q3_vm::limits::TIME_LIMIT, trust, qmm },
            recovery: Recovery::default(),
            rotation: Rotation::default(),
            next_frame: env.now,
            last_id: (env.random.random::<u32>() >> 3) as i32,
        }
    }

    /// The running level.
    pub fn level(&self) -> Option<&Level> {
        self.running.as_ref().map(|running| &running.level)
    }

    /// The running game.
    pub fn game(&self) -> Option<&Game> {
        self.running.as_ref().map(|running| &running.game)
    }

    /// Limits the real time of one call into the QVMs that are loaded from now on.
    pub fn set_time_limit(&mut self, limit: Duration) {
        self.loader.time_limit = limit;
    }

    /// Does `work` if a map runs, and recovers if the game fails in it.
    #[inline]
    pub fn play(&mut self, parts: &mut Parts, work: impl FnOnce(&mut Live<'_>) -> Result) {
        let outcome = self.live(parts).map_or(Ok(()), |mut live| work(&mut live));
        self.recover_from(parts, outcome);
    }

    #[inline]
    fn live<'a>(&'a mut self, parts: &'a mut Parts) -> Option<Live<'a>> {
        Some(self.running.as_mut()?.live(parts, &mut self.plugins))
    }

    /// Does `work` whether or not a map runs.
    fn in_context<T>(&mut self, parts: &mut Parts, work: impl FnOnce(Context<'_, '_>) -> T) -> T {
        match &mut self.running {
            Some(running) => work(Context::Running(&mut running.live(parts, &mut self.plugins))),
            None => work(Context::Idle(parts)),
        }
    }

    fn next_id(&mut self) -> i32 {
        self.last_id += 1;
        self.last_id
    }
}

impl Running {
    #[inline]
    fn live<'a>(&'a mut self, parts: &'a mut Parts, plugins: &'a mut PluginLayer) -> Live<'a> {
        Live { parts, level: &mut self.level, game: &self.game, plugins }
    }
}
