//! Anti-wallhack: its survey of a map and of the shader scripts, and what it makes of the players.
//!
//! An input is a script, a row of words for the game to write into its entities, and the map.

use std::mem::offset_of;

use q3_abi::{PlayerState, SharedEntity};
use q3_sight::{AntiWallhack, Margins};
use q3_tests::{Puppet, Value, millis, values, walled_map};

use crate::choices::{Choices, counted, noise};
use crate::syscalls::scribble;

/// Where the two players stand: out of earshot, on either side of the wall.
const PLACES: [[f32; 3]; 2] = [[900.0, 900.0, 24.0], [-900.0, -900.0, 24.0]];
const PLAYER_KIND: i32 = 1;

pub fn seeds() -> Vec<Vec<u8>> {
    let script = b"glass { sort 3 cull back { map a blendFunc GL_ONE GL_ONE } } // the end";
    let seed =
        |n: usize| [counted(script), counted(&noise(n as u64, 20 * n)), walled_map()].concat();
    (0..4).map(seed).collect()
}

/// Says whether a player was withheld.
pub fn run(input: &[u8]) -> bool {
    let mut choices = Choices(input);
    let (script, mut words) = (choices.bytes(), Choices(choices.bytes()));
    let mut game = (0..).zip(PLACES).fold(Puppet::default(), stand).on("GAME_CONSOLE_COMMAND");
    while words.remain() {
        game = scribble(game, &mut words);
    }
    let setup = game.setup().file("scripts/a.shader", script).file("maps/1.bsp", choices.0);
    let setup = setup.feature(AntiWallhack::repeatable(Margins::Full)).set("sv_antiWallhack", 1);
    let mut arena = setup.command("map 1").start();
    if arena.log.contains("cannot load maps/1.bsp") {
        return false;
    }
    for name in ["east", "west"] {
        arena.join(arena.config(name));
    }
    arena.run_for(millis(200));
    arena.type_line("go");
    arena.run_for(millis(200));
    crate::assert_log_is_text(&arena);
    arena.server.metrics().withheld_players > 0
}

/// Makes the game keep a player at a place.
fn stand(game: Puppet, (slot, place): (usize, [f32; 3])) -> Puppet {
    let entity = |offset| Value::At("entities", slot * size_of::<SharedEntity>() + offset);
    let player = |offset| Value::At("players", slot * size_of::<PlayerState>() + offset);
    let bytes = |number: i32| number.to_le_bytes().to_vec();
    let place = place.map(f32::to_le_bytes).concat();
    let fields = [
        (entity(offset_of!(SharedEntity, state.number)), bytes(slot as i32)),
        (entity(offset_of!(SharedEntity, state.kind)), bytes(PLAYER_KIND)),
        (entity(offset_of!(SharedEntity, state.position.base)), place.clone()),
        (entity(offset_of!(SharedEntity, shared.origin)), place.clone()),
        (player(offset_of!(PlayerState, client)), bytes(slot as i32)),
        (player(offset_of!(PlayerState, origin)), place),
    ];
    let write = |game: Puppet, (field, value): (Value, Vec<u8>)| {
        let size = value.len() as i32;
        game.call("G_MEMCPY", values![field, Value::Bytes(value), size])
    };
    // The frame's time is also that of the player's last command, so that nobody lags.
    let (clock, now) = (player(offset_of!(PlayerState, command_time)), Value::At("subject", 0));
    (fields.into_iter().fold(game.on("GAME_INIT"), write).on("GAME_RUN_FRAME"))
        .call("G_MEMCPY", values![clock, now, 4])
        .call("G_LINKENTITY", &[entity(0)])
}
