//! Lets bots play ten minutes on every OpenArena map that has navigation, or on the maps named.
//! The maps take turns between the QVM and the native game.

use q3_testkit::OpenArena;
use q3_tests::{BotMatch, Setup, seconds};

fn main() {
    let mut maps: Vec<String> = std::env::args().skip(1).collect();
    if maps.is_empty() {
        maps = OpenArena::open().maps_with("aas");
    }
    for (map, game) in maps.iter().zip(["qvm", "native"].into_iter().cycle()) {
        let setup = if game == "qvm" { Setup::qvm() } else { Setup::native() };
        println!("{map} {game} {:?}", BotMatch::play(setup, map, seconds(600)));
    }
}
