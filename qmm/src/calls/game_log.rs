//! The game's own log file, to which plugins of interface 1 write.
//!
//! It is the file that the game opens for appending under the name in `g_log`. A plugin may be loaded
//! after that, so the handle is noted whichever plugins there are.

use q3_abi::{Arguments, Place, Result};
use q3_vm::Call;

use super::{Activation, Args};
use crate::engine::{TEXT_SIZE, address, number, text_at};
use crate::interface::Interface;

/// The modes of `G_FS_FOPEN_FILE` that append, with and without a buffer.
const APPEND_MODES: [i32; 2] = [2, 3];

/// Whether this syscall can open or close the log.
#[inline]
pub(super) fn concerns(number: i32) -> bool {
    Interface::HAS_FIRST && matches!(number, number::OPEN_FILE | number::CLOSE_FILE)
}

impl Activation<'_> {
    /// Takes note of such a syscall, once it has run.
    pub(super) fn follow_game_log(&self, call: &Call<'_>) -> Result {
        let log = &self.level.game_log;
        if call.number() == number::CLOSE_FILE {
            log.set(log.get().filter(|&handle| handle != call.int(0)));
        } else if APPEND_MODES.contains(&call.int(2)) {
            // SAFETY: the syscall takes a cvar's name and a buffer.
            let name = self.with_engine(|engine| unsafe {
                engine.text::<TEXT_SIZE>(number::CVAR_TEXT, address(c"g_log".as_ptr()))
            })?;
            if call.text(0).is_some_and(|path| path.eq_ignore_ascii_case(&name)) {
                let handle = call.bytes(1, size_of::<i32>()).and_then(|cells| Place::at(cells, 0));
                log.set(handle.map(Place::get).filter(|&handle: &i32| handle > 0));
            }
        }
        Ok(())
    }

    /// Writes `len` bytes of a text, or all of it if `len` is negative. Gives -1 if there is no text
    /// or no log.
    ///
    /// # Safety
    /// The text must be null, or have that many bytes, or be a C string if `len` is negative.
    pub(super) unsafe fn write_game_log(&self, &[text, len, ..]: &Args) -> Result<isize> {
        // SAFETY: the caller vouches for the string.
        let len = if len < 0 { unsafe { text_at(text) }.len().cast_signed() } else { len };
        let Some(handle) = self.level.game_log.get().filter(|_| text != 0 && len != 0) else {
            return Ok(-1);
        };
        let args = [text, len, handle as isize];
        // SAFETY: the syscall takes bytes, their count and a handle.
        Ok(self.with_engine(|engine| unsafe { engine.call(number::WRITE_FILE, &args) })? as isize)
    }
}
