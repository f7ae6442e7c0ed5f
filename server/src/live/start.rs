//! Starting a game on a level, and shutting it down.

use std::rc::Rc;

use q3_abi::{ClientNum, GameCall, Result};
use rand::Rng;

use super::Live;
use super::syscalls::or_report;
use crate::clients::Phase;
use crate::game::Route;
use crate::level::Progress;
use crate::match_event::MatchEventKind;
use crate::settings::{CM_NO_AREAS, QMM_VERSION};

/// A new game runs a few long frames before anyone sees it, so that items land and doors settle.
const SETTLING_FRAMES: usize = 3;
const SETTLING_STEP: i32 = 100;

impl Live<'_> {
    /// Has the game spawn the map's entities, and lets them settle.
    pub fn start_game(&mut self) -> Result {
        let (env, level) = (&mut self.parts.env, &mut *self.level);
        let restart = level.progress == Progress::Restarting;
        let started = MatchEventKind::LevelStarted { map: level.name.clone(), restart };
        self.parts.outputs.match_events.push(env.now, started);
        level.entity_text_read = 0;
        level.world.portals.set_all_connected(env.cvars.get(CM_NO_AREAS));
        let (time, seed) = (level.time, env.random.random_range(0..i32::MAX));
        self.start_plugins()?;
        self.call(GameCall::Init { time, seed, restart })?;
        (0..SETTLING_FRAMES).try_for_each(|_| self.run_settling_frame())
    }

    /// If this fails, the game has never started, and stays closed until the next one does.
    fn start_plugins(&mut self) -> Result {
        let config = self.game.qmm_config.take();
        let version = config.as_ref().map_or("", |_| q3_qmm::VERSION);
        self.parts.env.cvars.set(QMM_VERSION, version.as_bytes());
        self.plugins.route = Route::Direct;
        if let Some(config) = config {
            self.plugins.route = Route::Closed;
            let (qmm, module) = (self.plugins.qmm.clone(), Rc::clone(&self.game.module));
            let plugins = qmm.start(config, module, self.plugins.trust, self)?;
            self.plugins.route = Route::Through(Rc::new(plugins));
        }
        Ok(())
    }

    fn run_settling_frame(&mut self) -> Result {
        let time = self.level.time;
        self.call(GameCall::RunFrame { time })?;
        if self.level.progress == Progress::Loading {
            self.run_bots()?;
        }
        self.level.time = time.saturating_add(SETTLING_STEP);
        Ok(())
    }

    /// Introduces those who are already here to a game that has just started, and opens the match.
    pub fn open_match(&mut self) -> Result {
        if self.level.progress == Progress::Restarting {
            let notice = (*b"map_restart\n").into();
            for number in self.parts.clients.slots.select(|it| it.phase == Phase::Playing) {
                self.queue_command(number, &notice)?;
            }
            self.level.progress = Progress::Running;
        }
        for number in self.parts.clients.slots.select(|_| true) {
            self.readmit(number)?;
        }
        self.run_settling_frame()?;
        if self.level.progress == Progress::Loading {
            self.level.terms.publish_paks(&mut self.parts.env);
        }
        self.publish_info()?;
        (self.level.progress, self.level.started_at) = (Progress::Running, self.level.time);
        or_report(&mut self.parts.env, self.level.game_files.flush());
        Ok(())
    }

    fn readmit(&mut self, number: ClientNum) -> Result {
        let client = self.parts.clients.slots.get(number).filter(|client| client.is_present());
        let Some(client) = client else { return Ok(()) };
        let (is_bot, phase, input) = (client.is_bot(), client.phase, client.input);
        let connect = GameCall::ClientConnect { client: number, first_time: false, is_bot };
        match self.call(connect)?.text() {
            Some(refusal) => self.drop_client(number, &refusal),
            None if phase == Phase::Playing => self.enter_world(number, input),
            None => Ok(()),
        }
    }

    /// Makes the game's last call, lets the plugins go, and closes the files that it left open.
    pub fn shut_down(&mut self, restart: bool) -> Result {
        let outcome = self.call(GameCall::Shutdown { restart });
        if let Route::Through(plugins) = std::mem::replace(&mut self.plugins.route, Route::Closed) {
            plugins.stop(self);
        }
        or_report(&mut self.parts.env, self.level.game_files.close_all());
        outcome.map(drop)
    }
}
