//! A match of bots alone, and what came of it.

use std::collections::BTreeSet;
use std::time::Duration;

use q3_botlib::navigation::TravelKind;

use crate::Setup;

const BOTS: [&str; 6] = ["Sarge", "Major", "Grunt", "Angelyss", "Kyonshi", "Gargoyle"];
const ACCIDENTS: [&str; 4] = ["MOD_FALLING", "MOD_LAVA", "MOD_SLIME", "MOD_TRIGGER_HURT"];

/// The outcome of a free-for-all among six bots.
#[derive(Debug)]
pub struct BotMatch {
    /// How many were still in the game at the end.
    pub bots: usize,
    /// How often one killed another.
    pub frags: usize,
    /// How many items they picked up.
    pub pickups: usize,
    /// How often one died by falling, in lava or slime, or in a trigger such as the void's.
    pub accidents: usize,
    /// The kinds of travel that the map's navigation file has.
    pub offered: BTreeSet<TravelKind>,
    /// Those that the bots used.
    pub used: BTreeSet<TravelKind>,
    /// The server's warnings and errors.
    pub problems: Vec<String>,
}

impl BotMatch {
    /// Plays `map` for `length` on the simulated clock.
    pub fn play(setup: Setup, map: &str, length: Duration) -> Self {
        let setup = setup.set("fraglimit", 0).set("bot_grapple", 1).command(&format!("map {map}"));
        let mut arena = BOTS
            .iter()
            .fold(setup, |setup, name| setup.command(&format!("addbot {name} 5")))
            .start();
        arena.run_for(length);

        let is_frag = |line: &&str| match line.split([' ', ':']).collect::<Vec<_>>()[..] {
            ["Kill", "", killer, victim, ..] => killer != victim && killer != "1022",
            _ => false,
        };
        let bots = arena.console("status").matches("^7bot").count();
        let library = arena.server.bots();
        Self {
            bots,
            frags: arena.log.text().lines().filter(is_frag).count(),
            pickups: arena.log.count("Item: "),
            accidents: ACCIDENTS.iter().map(|cause| arena.log.count(cause)).sum(),
            offered: library.map(|bots| bots.travel_offered()).unwrap_or_default(),
            used: library.map(|bots| bots.travel_used()).unwrap_or_default(),
            problems: arena.log.problems(),
        }
    }
}
