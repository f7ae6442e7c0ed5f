//! The oracle of the anti-wallhack: plays a match, and checks every frame that its clients would draw.
//!
//! Each client is given both its own snapshots and those that it would have had without the filter.
//! It predicts its eye as id's client does, and casts rays at each enemy that it was not sent, at the
//! place where that enemy would be drawn. None of this uses the code under test.

mod prediction;
mod rover;
mod scenery;
mod screen;

use std::cell::RefCell;
use std::collections::HashMap;
use std::iter::Sum;
use std::rc::Rc;
use std::time::Duration;

use q3_abi::EntityState;
use q3_client::Config;
use q3_collision::Map;
use q3_fs::{FileSystem, Layout};
use q3_server::{Env, Feature, Frame, FrameNum, Onlooker};
use q3_sight::{AntiWallhack, Margins};
use q3_testkit::{BASEOA, OPENARENA};

use crate::{Setup, millis, seconds};
use scenery::Scenery;
use screen::Screen;

const BOTS: [&str; 4] = ["sarge", "grism", "major", "gargoyle"];
const PLAYERS: usize = 4;
/// Each client draws a frame and sends a command this often.
const CLIENT_FRAME: Duration = millis(16);

/// What the clients of a match saw and heard.
#[derive(Clone, Debug, Default)]
pub struct Testimony {
    /// Frames that were drawn.
    pub frames: usize,
    /// Each frame in which an enemy in view was missing or frozen.
    pub missing: Vec<String>,
    /// Sounds within earshot, a looping one counted once for each snapshot.
    pub sounds: usize,
    /// Each of those that was not sent.
    pub lost: Vec<String>,
    /// Living enemies in snapshots, whom no ray reached and who had made no audible event for 300 ms.
    pub hidden: usize,
    /// How many of those had a looping sound within earshot.
    pub humming: usize,
    /// How many of those were withheld.
    pub withheld: usize,
    /// For each snapshot, how far the prediction had been from what it says.
    pub errors: Vec<f32>,
}

impl Sum for Testimony {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |mut sum, one| {
            sum.frames += one.frames;
            sum.missing.extend(one.missing);
            sum.sounds += one.sounds;
            sum.lost.extend(one.lost);
            sum.hidden += one.hidden;
            sum.humming += one.humming;
            sum.withheld += one.withheld;
            sum.errors.extend(one.errors);
            sum
        })
    }
}

/// A map, ready for matches.
pub struct Witness {
    name: String,
    map: Map,
    scenery: Scenery,
    /// How many bots play beside the four players.
    pub bots: usize,
}

/// The entities of each slot's snapshot at each time.
type Snapshots = HashMap<(usize, i32), Vec<EntityState>>;

/// Keeps what the players would be sent without the filter.
#[derive(Clone, Default)]
struct Truth(Rc<RefCell<Snapshots>>);

impl Feature for Truth {
    fn onlooker(&mut self) -> Option<&mut dyn Onlooker> {
        Some(self)
    }
}

impl Onlooker for Truth {
    fn oldest_needed(&self, _: &Env) -> Option<FrameNum> {
        Some(FrameNum::MAX)
    }

    fn see(&mut self, frame: &mut Frame<'_>) {
        for player in frame.players().filter(|it| it.is_playing && !it.is_bot()) {
            let seen = frame.view(player.id.slot).selection.entities;
            let states = seen.iter().map(|number| frame.entity(number));
            self.0.borrow_mut().insert((player.id.slot.index(), frame.time()), states.collect());
        }
    }
}

impl Witness {
    /// Reads one of OpenArena's maps.
    pub fn on(name: &str) -> Self {
        let layout = Layout {
            base_paths: vec![OPENARENA.into()],
            home_path: OPENARENA.into(),
            base_game: BASEOA.into(),
            extra_base_game: Default::default(),
            game: Default::default(),
        };
        let files = FileSystem::survey(layout).expect("OpenArena's files");
        let bsp = files.read(format!("maps/{name}.bsp")).expect("a map of that name");
        let map = Map::read(&bsp[..], bsp.len() as u64).expect("a sound map");
        Self { name: name.into(), map, scenery: Scenery::load(&files, &bsp), bots: BOTS.len() }
    }

    /// Plays a match of bots and players, who have this `ping`.
    pub fn watch(
        &self,
        setup: Setup,
        margins: Margins,
        ping: Duration,
        length: Duration,
    ) -> Testimony {
        let truth = Truth::default();
        let setup = setup.feature(AntiWallhack::repeatable(margins)).feature(truth.clone());
        let setup = setup.set("sv_antiWallhack", 1).set("fraglimit", 0).set("sv_pure", 0);
        let setup = setup.set("sv_maxclients", PLAYERS + self.bots);
        let mut arena = setup.command(&format!("devmap {}", self.name)).start();
        arena.network.latency = ping / 2;
        for bot in BOTS.iter().cycle().take(self.bots) {
            arena.console(&format!("addbot {bot} 4"));
        }
        let join = |number| {
            let config = Config {
                packet_interval: CLIENT_FRAME,
                pure: None,
                ..arena.config(&format!("Player{number}"))
            };
            (arena.join(config), Screen::new(self, number as u64))
        };
        let mut screens: Vec<_> = (0..PLAYERS).map(join).collect();
        arena.run_for(seconds(1));
        assert!(arena.log.contains("Anti-wallhack is ready"), "{:?}", arena.log.problems());

        let end = arena.now() + length;
        while arena.now() < end {
            arena.run_for(CLIENT_FRAME);
            let now = arena.now();
            for (player, screen) in &mut screens {
                screen.draw(&mut arena[*player], now, |key| truth.0.borrow_mut().remove(&key));
            }
        }
        arena.assert_all_playing();
        screens.into_iter().map(|(_, screen)| screen.testimony).sum()
    }
}
