use q3_base::BString;

use crate::bot::ScriptToken;
use crate::{Extent, Place, Pointer};

/// A buffer for one of the game's paths (`MAX_QPATH`).
const PATH: Extent = Extent::Bytes(64);

syscalls! {
    /// The bot library: the precompiler, which the game may use for files of its own.
    pub trait BotScriptCalls {
        /// Adds a macro to every script, written as it would be after `#define`.
        204 BOTLIB_PC_ADD_GLOBAL_DEFINE fn add_define(definition: BString) -> bool;
        /// Opens a script, and gives its handle or 0.
        578 BOTLIB_PC_LOAD_SOURCE fn open_source(path: BString) -> i32;
        /// Closes a script.
        579 BOTLIB_PC_FREE_SOURCE fn close_source(source: i32) -> bool;
        /// The next token.
        580 BOTLIB_PC_READ_TOKEN fn next_token(source: i32, out: Place<'_, ScriptToken>) -> bool;
        /// The script's path, and the line that reading has reached.
        581 BOTLIB_PC_SOURCE_FILE_AND_LINE fn source_position(
            source: i32, path: Pointer<'_> = PATH, line: Place<'_, i32>) -> bool;
    }
}
