//! A game that makes any syscalls with any arguments, while a player and a bot are in it.
//!
//! An input is a row of syscalls. What they leave in the entities then goes through snapshots.

use std::sync::LazyLock;

use q3_abi::{PlayerState, SharedEntity, Slot, syscalls};
use q3_client::Config;
use q3_tests::{PUPPET_ENTITIES, Puppet, Value, millis};

use crate::bots;
use crate::choices::{Choices, noise};

#[rustfmt::skip]
const TEXTS: [&str; 24] = [
    "", "1", "*1", "*0", "gem", "classname", "sarge", "game_enter", "c.c", "i.c", "t.c",
    "botfiles/menu.h", "out.txt", "../out", "maps", "sv_fps", "sv_maxclients", "timescale",
    "kick all\n", "map_restart 0\n", "map 2\n", "print \"x\"", "\\name\\x", "hello, I don't\x1b\n",
];

/// One for each syscall, which begins with it.
pub fn seeds() -> Vec<Vec<u8>> {
    let seed = |row: usize| [vec![row as u8], noise(row as u64, 120)].concat();
    (0..syscalls::rows().count()).map(seed).collect()
}

pub fn run(input: &[u8]) -> bool {
    static NAVIGATION: LazyLock<Vec<u8>> = LazyLock::new(|| bots::navigation("fan"));
    let (rows, mut choices) = (syscalls::rows().collect::<Vec<_>>(), Choices(input));
    let mut game = bots::set_up(Puppet::default())
        .on("GAME_CLIENT_BEGIN")
        .call("G_BOT_ALLOCATE_CLIENT", &[])
        .on("GAME_CONSOLE_COMMAND");
    while choices.remain() {
        let row = choices.pick(&rows);
        let arguments: Vec<_> = row.slots().map(|slot| value(slot, &mut choices)).collect();
        game = game.call(row.name, &arguments);
        if choices.byte().is_multiple_of(4) {
            game = scribble(game, &mut choices);
        }
    }
    let setup = bots::with_scripts(game.setup()).file("maps/1.aas", &*NAVIGATION);
    let mut arena = setup.set("vm_game", 1).command("map 1").start();
    arena.join(Config { packet_interval: millis(50), ..Config::new("player", 1) });
    arena.type_line("go");
    arena.run_for(millis(200));
    arena.query(([203, 0, 113, 1], 1).into(), "getstatus");
    arena.console("status");

    crate::assert_log_is_text(&arena);
    let outside = std::fs::read_dir(arena.setup.home()).expect("the home folder").flatten();
    assert!(outside.into_iter().all(|entry| entry.file_name() != "out"), "it left its folder");
    arena.server.metrics().game_errors == 0
}

fn value(slot: Slot, choices: &mut Choices<'_>) -> Value {
    let entity =
        |choices: &mut Choices<'_>| usize::from(choices.byte() % 4) * size_of::<SharedEntity>();
    match (slot, choices.byte()) {
        (Slot::Value, 0..16) => Value::Result,
        (Slot::Value, _) | (Slot::Pointer, 0..4) => choices.int().into(),
        (Slot::Pointer, 4..8) => Value::Bytes(choices.bytes().into()),
        (Slot::Pointer, 8..80) => choices.pick(&TEXTS).into(),
        (Slot::Pointer, 80..130) => Value::At("entities", entity(choices)),
        (Slot::Pointer, 130..180) => Value::At("scratch", usize::from(choices.byte() % 16) * 4),
        (Slot::Pointer, _) => {
            let words = 0..choices.pick(&[3, 3, 3, 17]);
            Value::Bytes(words.flat_map(|_| choices.int().to_le_bytes()).collect())
        }
    }
}

/// Writes a word into one of the structs that the engine reads in place.
pub fn scribble(game: Puppet, choices: &mut Choices<'_>) -> Puppet {
    let (array, size) = choices
        .pick(&[("entities", size_of::<SharedEntity>()), ("players", size_of::<PlayerState>())]);
    let element = choices.pick(&[0, 1, 2, 3, PUPPET_ENTITIES / 2]);
    // An entity's last fields, which decide how it is linked and sent, come up the most.
    let offset =
        (element + 1) * size - 4 - usize::from(choices.byte()) * 4 % choices.pick(&[100, size]);
    game.code(&format!("const {array}; const {offset}; add; const {}; store4", choices.int()))
}
