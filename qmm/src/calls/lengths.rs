//! Checks the lengths that a QVM passes, before a plugin sees them.
//!
//! Plugins and foreign engines believe a length, so a QVM could otherwise have them write anywhere
//! in the server.

use q3_abi::{Arguments, GameError, MAX_CLIENTS, Result};
use q3_vm::Call;

use super::Args;
use crate::dialect::Parameter;

/// How many bytes of the QVM's memory there are from the pointer at `index` on.
fn room(call: &Call<'_>, index: usize) -> usize {
    call.bytes(index, usize::MAX).map_or(0, <[_]>::len)
}

/// Cuts each length in `args`, which were read from `call`, to what its pointer has room for.
pub(super) fn confine(call: &Call<'_>, args: &mut Args, parameters: &[Parameter]) {
    for (index, parameter) in parameters.iter().enumerate() {
        if let Parameter::Array { count_at, size } = *parameter {
            // A null pointer keeps its length, so that the engine still reports it.
            let most = (room(call, index) / size).cast_signed();
            args[count_at] =
                args[count_at].clamp(0, if args[index] == 0 { isize::MAX } else { most });
        }
    }
}

/// Refuses a `G_LOCATE_GAME_DATA` whose arrays end outside the QVM.
pub(super) fn check_game_data(call: &Call<'_>, args: &mut Args) -> Result {
    let [entity_count, entity_size, player_size] = [1, 2, 4].map(|at| {
        args[at] = args[at].max(0);
        args[at].cast_unsigned()
    });
    // Plugins index both arrays by a client's number, whatever the count says.
    if entity_count.max(MAX_CLIENTS).saturating_mul(entity_size) > room(call, 0)
        || MAX_CLIENTS.saturating_mul(player_size) > room(call, 3)
    {
        return Err(GameError::new("the game's entities or players do not fit in its memory"));
    }
    Ok(())
}
