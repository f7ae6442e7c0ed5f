//! Starting and stopping. These commands only say what is wanted, since they can be given while the
//! game is in the middle of a call.

use q3_base::{BString, ByteSlice};
use q3_cvar::Command;

const DEFAULT_RESTART_DELAY: i32 = 5;

/// Something that replaces or unloads the level.
#[derive(Debug)]
pub enum Order {
    /// Load a map.
    Map { name: BString, cheats: bool, single_player: bool },
    /// Start the match again after some seconds.
    Restart { delay: i32 },
    /// Unload the map.
    Stop,
    /// Start over with a mod.
    ChangeGame(BString),
    /// End the process, and give the players this reason.
    Quit(BString),
}

pub fn map(Command { words, .. }: &Command) -> Option<Order> {
    let cheats = words.is("devmap") || words.is("spdevmap");
    let single_player = words.is("spmap") || words.is("spdevmap");
    Some(Order::Map { name: words.get(1).into(), cheats, single_player })
}

pub fn map_restart(Command { words, origin, .. }: &Command) -> Option<Order> {
    let delay = match words.arguments() {
        [] => DEFAULT_RESTART_DELAY,
        // A vote passes on whatever a player typed, and any text means 0 to the C engines.
        _ if origin.source().is_game() => words.int(1),
        [seconds, ..] => seconds.to_str().ok()?.parse().ok()?,
    };
    Some(Order::Restart { delay })
}

pub fn killserver(_: &Command) -> Option<Order> {
    Some(Order::Stop)
}

pub fn quit(Command { words, .. }: &Command) -> Option<Order> {
    let message = words.join_from(1);
    Some(Order::Quit(if message.is_empty() { "Server quit".into() } else { message }))
}

pub fn game_restart(Command { words, .. }: &Command) -> Option<Order> {
    Some(Order::ChangeGame(words.get(1).into()))
}
