//! Checks the lengths that a QVM passes, before a plugin sees them.
//!
//! The engine stops at the end of a QVM's memory whatever length it is given. A plugin believes the
//! length, so a QVM could otherwise have it write anywhere in the server.

use q3_abi::syscalls::extent;
use q3_abi::{Arguments, Extent, GameError, MAX_CLIENTS, Result};
use q3_vm::Call;

use super::Args;

/// Cuts each length in `args`, which were read from `call`, to what its pointer has room for.
pub(super) fn confine(call: &Call<'_>, args: &mut Args, count: usize) -> Result {
    for index in 0..count {
        let room = || call.bytes(index, usize::MAX).map_or(0, <[_]>::len);
        let extent = extent(call.number(), index);
        if let Some((count_at, size)) = extent.counted(index) {
            // A null pointer keeps its length, so that the engine still reports it.
            let most = if args[index] == 0 { isize::MAX } else { (room() / size).cast_signed() };
            args[count_at] = args[count_at].clamp(0, most);
        } else if let Extent::Kept { count_at, most, stride_at } = extent {
            let [count, stride] = [count_at, stride_at].map(usize::from).map(|at| {
                args[at] = args[at].max(0);
                args[at].cast_unsigned()
            });
            // Plugins index both arrays by a client's number, whatever the count says.
            let count =
                if usize::from(most) == MAX_CLIENTS { MAX_CLIENTS } else { count.max(MAX_CLIENTS) };
            if count.saturating_mul(stride) > room() {
                return Err(GameError::new(
                    "the game's entities or players do not fit in its memory",
                ));
            }
        }
    }
    Ok(())
}
