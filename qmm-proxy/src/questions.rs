//! What the proxy asks the engine for itself. No hook sees it.

use q3_base::Words;
use q3_base::text::until_nul;
use q3_qmm::words::{address, c_string, text_at};

use crate::connection::{Connection, padded};
use crate::games::Treatment;
use crate::supplied::Supplies;

/// `CVAR_SERVERINFO` in every game.
const SERVERINFO: i32 = 4;

impl Connection {
    /// Makes a syscall that the engine has or that needs no level to be supplied.
    unsafe fn ask(&'static self, role: &str, words: &[isize]) -> isize {
        let (Some(row), args) = (self.game.syscall(role), padded(words)) else { return 0 };
        // SAFETY: the caller vouches for the arguments.
        unsafe {
            match self.game.treatment(row.number) {
                Treatment::Supply(it) => Supplies::new(self, "".into()).call(it, row.number, &args),
                _ => self.call(row.number, &args),
            }
        }
    }

    /// # Safety
    /// The syscall must take `key`, and either return a text or take a buffer for it.
    unsafe fn ask_text(&'static self, role: &str, key: isize) -> Vec<u8> {
        let mut buffer = [0u8; 1024];
        let words = [key, address(buffer.as_mut_ptr()), buffer.len().cast_signed()];
        // SAFETY: the caller vouches for the syscall, and the table for its result.
        unsafe {
            let value = self.ask(role, &words);
            let is_returned = self.game.syscall(role).is_some_and(|it| it.shape.result.is_some());
            if is_returned { text_at(value) } else { until_nul(&buffer) }.to_vec()
        }
    }

    pub fn cvar(&'static self, name: &str) -> Vec<u8> {
        let name = c_string(name.as_bytes());
        // SAFETY: the syscall takes a name and a buffer.
        unsafe { self.ask_text("G_CVAR_VARIABLE_STRING_BUFFER", address(name.as_ptr())) }
    }

    /// The first words of the command that the console is running, as many as `qmm` can have.
    pub fn command(&'static self) -> Words {
        // SAFETY: one syscall takes nothing, and the other an index.
        unsafe {
            let count = (self.ask("G_ARGC", &[]) as i32).min(4);
            Words::from_words((0..count).map(|index| self.ask_text("G_ARGV", index as isize)))
        }
    }

    pub fn publish_version(&'static self) {
        let (name, version) = (c"qmm_version", c_string(q3_qmm::VERSION.as_bytes()));
        let flags = (self.game.table.read_only | SERVERINFO) as isize;
        let words = [0, address(name.as_ptr()), address(version.as_ptr()), flags];
        // SAFETY: the syscall takes a record or null, a name, a value and flags.
        unsafe { self.ask("G_CVAR_REGISTER", &words) };
    }
}
