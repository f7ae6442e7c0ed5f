//! What a plugin is given when it is attached: the ways to call the engine, the game and the helpers.
//!
//! | Interface | `QMM_Attach` takes |
//! |---|---|
//! | 1 and 2 | engine, game, the verdict's cell, helpers, a QVM's memory, whether a command loads it |
//! | 3 and 4 | engine, game, the verdict's cell, helpers, the shared variables |
//! | 6 | nothing: two structs of the plugin's own are filled in first |

use std::ffi::c_void;

use crate::Plugins;
use crate::engine::{address, pointer};
use crate::helpers::HELPER_COUNT;
use crate::plugin::{Occasion, Plugin};

type Helpers = [*const c_void; HELPER_COUNT];

unsafe extern "C" {
    fn q3qmm_call_engine(number: isize, ...) -> isize;
    fn q3qmm_call_game(number: isize, ...) -> isize;
    fn q3qmm_call_engine_with(number: isize, args: *const isize) -> isize;
    fn q3qmm_call_game_with(number: isize, args: *const isize) -> isize;
    static q3qmm_helpers_with_id: Helpers;
    static q3qmm_helpers_without_id: Helpers;
    static q3qmm_helpers_with_game_log: Helpers;
}

/// Fills in the plugin's structs if it has any, and gives the arguments of its `QMM_Attach`.
pub(crate) fn prepare_attach(level: &Plugins, plugin: &Plugin, occasion: Occasion) -> [isize; 6] {
    let [engine, engine_with, game, game_with] = [
        q3qmm_call_engine as *const c_void,
        q3qmm_call_engine_with as _,
        q3qmm_call_game as _,
        q3qmm_call_game_with as _,
    ]
    .map(address);
    let memory = level.memory.start.cast_signed();
    if let Some(own) = plugin.own_structs {
        // SAFETY: the plugin has given these addresses for just this, and interface 6:0 fixes the
        // two layouts. The shim's table is a constant.
        unsafe {
            pointer::<Helpers>(own.helpers).write(q3qmm_helpers_with_id);
            pointer::<[isize; 5]>(own.vars).write([memory, engine, engine_with, game, game_with]);
        }
        return [0; 6];
    }
    let vars = address(level.cells.vars.as_ptr());
    let (helpers, fifth) = match plugin.interface.major {
        1 => (&raw const q3qmm_helpers_with_game_log, memory),
        2 => (&raw const q3qmm_helpers_without_id, memory),
        3 => (&raw const q3qmm_helpers_without_id, vars),
        _ => (&raw const q3qmm_helpers_with_id, vars),
    };
    let verdict = address(level.cells.verdict.as_ptr());
    [engine, game, verdict, address(helpers), fifth, plugin.by_command(occasion)]
}
