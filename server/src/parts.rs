//! The parts of a server that outlast a level.

use crate::clients::Clients;
use crate::console::Console;
use crate::door::Door;
use crate::env::Env;
use crate::feature::Features;
use crate::game_clock::GameClock;
use crate::outputs::Outputs;

/// Everything but the level and its game. It has no methods: a function that needs only some of
/// these takes only those.
pub struct Parts {
    pub env: Env,
    pub outputs: Outputs,
    pub console: Console,
    pub clients: Clients,
    pub door: Door,
    pub features: Features,
    pub game_clock: GameClock,
}
