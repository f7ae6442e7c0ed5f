//! Measures what the plugin layer costs in a match of 16 bots, on the simulated clock.
//!
//! `cargo run --release -p q3-tests --example plugin_cost [MAP] [SECONDS]`
//!
//! Three servers play the same match. They take turns, a few seconds of it at a time, so that other
//! work on the machine weighs on each alike.

use std::time::Duration;

use cpu_time::ThreadTime;
use q3_qmm_fixtures::{file_name, library};
use q3_tests::{Arena, Setup, seconds};

const BOTS: usize = 16;
const CHARACTERS: [&str; 4] = ["sarge", "major", "grism", "kyonshi"];
const TURN: u64 = 5;
const FRAMES_PER_SECOND: u64 = 20;

fn start(setup: Setup, map: &str) -> Arena {
    let setup = setup.set("sv_maxclients", BOTS).set("fraglimit", 0).set("timelimit", 0);
    let mut arena = setup.command(&format!("map {map}")).start();
    for (index, character) in CHARACTERS.iter().cycle().take(BOTS).enumerate() {
        arena.type_line(&format!("addbot {character} 4 free 0 bot{index}"));
    }
    arena.run_for(seconds(20));
    let status = arena.console("status");
    assert!((0..BOTS).all(|index| status.contains(&format!("bot{index}"))), "{status}");
    arena
}

fn main() {
    let mut arguments = std::env::args().skip(1);
    let map = arguments.next().unwrap_or("wrackdm17".into());
    let length: u64 = arguments.next().map_or(600, |it| it.parse().expect("a number of seconds"));
    let turns = length.div_ceil(TURN);

    let idle = file_name("idle");
    let listing = format!(r#"{{ "plugins": ["{idle}"] }}"#);
    let mut servers = [
        ("no qmm2.json", Setup::qvm()),
        ("no plugin listed", Setup::qvm().file("qmm2.json", "{}")),
        ("one idle plugin", Setup::qvm().file("qmm2.json", listing).file(&idle, library("idle"))),
    ]
    .map(|(name, setup)| (name, start(setup, &map), Duration::ZERO));

    for _ in 0..turns {
        for (_, arena, spent) in &mut servers {
            let began = ThreadTime::now();
            arena.run_for(seconds(TURN));
            *spent += began.elapsed();
        }
    }

    let (scores, plain) = (servers[0].1.console("status"), servers[0].2);
    for (name, arena, spent) in &mut servers {
        assert_eq!(arena.console("status"), scores, "the matches went differently");
        let frame = spent.as_secs_f64() * 1e6 / (turns * TURN * FRAMES_PER_SECOND) as f64;
        let extra = 100.0 * (spent.div_duration_f64(plain) - 1.0);
        println!("{name:<17} {frame:7.1} µs of CPU a frame {extra:+6.1}%");
    }
    let details = servers[2].1.console("qmm plugin 1");
    assert!(details.contains("Name: Idle"), "{details}");
    details.lines().skip_while(|line| !line.contains("Calls")).for_each(|line| println!("{line}"));
}
