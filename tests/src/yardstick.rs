//! Compares the navigation that we compile for a map with the file that the map ships.

use std::ops::Add;
use std::time::{Duration, Instant};

use q3_aas_compiler::{Survey, compile};
use q3_abi::bot::TravelFlags;
use q3_collision::Map;
use q3_testkit::OpenArena;

use crate::{BotMatch, Setup};

/// One of OpenArena's maps, with both navigation files.
pub struct Yardstick {
    /// The map's name.
    pub name: String,
    /// The map's file.
    pub bsp: Vec<u8>,
    /// The navigation that comes with it, if any does.
    pub shipped: Option<Vec<u8>>,
    /// The navigation that we compile.
    pub ours: Vec<u8>,
    /// How long it took to load the map and compile that.
    pub time: Duration,
}

/// How many pairs of a spawn point and an item have a route.
#[derive(Clone, Copy, Debug, Default)]
pub struct Routes {
    /// With the shipped file.
    pub shipped: usize,
    /// With ours.
    pub ours: usize,
    /// With both.
    pub both: usize,
}

/// What bots did in some matches.
#[derive(Clone, Copy, Debug, Default)]
pub struct Score {
    /// Items taken.
    pub pickups: usize,
    /// Other bots killed.
    pub frags: usize,
    /// Deaths by falling, lava, slime and triggers that hurt.
    pub accidents: usize,
}

impl Yardstick {
    /// Compiles the map on every core.
    pub fn compile(files: &mut OpenArena, name: &str) -> Result<Self, q3_aas_compiler::Error> {
        let [bsp, shipped] = ["bsp", "aas"].map(|it| files.read(&format!("maps/{name}.{it}")));
        let (bsp, start) = (bsp.expect("a map of OpenArena"), Instant::now());
        let (map, checksum) = load(&bsp);
        let ours = compile(&map, checksum, 0, |_| {})?;
        Ok(Self { name: name.into(), time: start.elapsed(), bsp, shipped, ours })
    }

    /// Asks the bot library for every route, with the usual kinds of travel and `extra` ones.
    pub fn routes(&self, extra: TravelFlags) -> Routes {
        let (map, checksum) = load(&self.bsp);
        let routes_in = |file: &Vec<u8>| {
            let Survey { mut navigation, spawn_points, items } =
                Survey::new(&map, checksum, file).expect("a file that loads");
            let pairs = items.iter().flat_map(|item| spawn_points.iter().map(move |it| (it, item)));
            let found = pairs.map(|(from, to)| {
                let time =
                    navigation.travel_time(from.area, None, to.area, Survey::USUAL_TRAVEL | extra);
                to.area.found().is_some() && time.is_some()
            });
            found.collect::<Vec<bool>>()
        };
        let (ours, shipped) =
            (routes_in(&self.ours), self.shipped.as_ref().map(routes_in).unwrap_or_default());
        let count = |routes: &[bool]| routes.iter().filter(|&&exists| exists).count();
        let both = ours.iter().zip(&shipped).filter(|&(&ours, &shipped)| ours && shipped).count();
        Routes { shipped: count(&shipped), ours: count(&ours), both }
    }

    /// Plays one match with a navigation file, which hides the shipped one.
    pub fn play(&self, file: &[u8], seed: u8, length: Duration) -> Score {
        let setup = Setup::qvm().seed(seed).file(&format!("maps/{}.aas", self.name), file);
        let BotMatch { pickups, frags, accidents, .. } = BotMatch::play(setup, &self.name, length);
        Score { pickups, frags, accidents }
    }
}

fn load(bsp: &[u8]) -> (Map, i32) {
    (Map::read(bsp, bsp.len() as u64).expect("a sound map"), q3_fs::block_checksum(bsp))
}

impl Add for Routes {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let Self { shipped, ours, both } = other;
        Self { shipped: self.shipped + shipped, ours: self.ours + ours, both: self.both + both }
    }
}

impl Add for Score {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            pickups: self.pickups + other.pickups,
            frags: self.frags + other.frags,
            accidents: self.accidents + other.accidents,
        }
    }
}
