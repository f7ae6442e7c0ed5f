//! The game's own log file, to which plugins of interface 1 write.
//!
//! It is the file that the game opens for appending under the name in `g_log`. A plugin may be loaded
//! after that, so the handle is noted whichever plugins there are.

use q3_abi::Result;

use super::{Activation, Args};
use crate::engine::{TEXT_SIZE, address, pointer, text_at};

/// The modes of `G_FS_FOPEN_FILE` that append, with and without a buffer.
const APPEND_MODES: [i32; 2] = [2, 3];

impl Activation<'_> {
    /// Takes note of a syscall that opens or closes a file, once it has run.
    ///
    /// # Safety
    /// `args` must be right for the syscall.
    pub(super) unsafe fn follow_game_log(&self, number: i32, args: &Args) -> Result {
        let (log, numbers) = (&self.level.game_log, self.numbers());
        if number == numbers.close_file {
            log.set(log.get().filter(|&handle| handle != args[0] as i32));
        } else if APPEND_MODES.contains(&(args[2] as i32)) && args[1] != 0 {
            let cvar = address(c"g_log".as_ptr());
            // SAFETY: the first syscall takes a cvar's name. The one that has run took a file's name
            // and the place for its handle.
            unsafe {
                let name = self.engine_text::<TEXT_SIZE>(numbers.cvar_text, cvar)?;
                if text_at(args[0]).eq_ignore_ascii_case(&name) {
                    log.set(Some(pointer::<i32>(args[1]).read_unaligned()).filter(|&it| it > 0));
                }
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
        unsafe { self.call_engine(self.numbers().write_file, &args) }
    }
}
