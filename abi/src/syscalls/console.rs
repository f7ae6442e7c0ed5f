use q3_base::BString;

use crate::{Buffer, CalendarTime, CvarCopy, Place};

syscalls! {
    /// The console, cvars and clocks.
    pub trait ConsoleCalls {
        /// Writes to the console.
        0 G_PRINT fn print(text: BString);
        /// Ends the game. It never returns to the caller.
        1 G_ERROR fn error(text: BString);
        /// Milliseconds since the engine started.
        2 G_MILLISECONDS fn milliseconds() -> i32;
        /// Creates a cvar or adds flags to it, and ties `copy` to it.
        3 G_CVAR_REGISTER fn cvar_register(
            copy: Option<Place<'_, CvarCopy>>, name: BString, default: BString, flags: i32);
        /// Brings a copy up to date.
        4 G_CVAR_UPDATE fn cvar_update(copy: Place<'_, CvarCopy>);
        /// Sets a cvar; null resets it.
        5 G_CVAR_SET fn cvar_set(name: BString, value: Option<BString>);
        /// A cvar as an integer.
        6 G_CVAR_VARIABLE_INTEGER_VALUE fn cvar_int(name: BString) -> i32;
        /// A cvar as text.
        7 G_CVAR_VARIABLE_STRING_BUFFER fn cvar_text(name: BString, out: Buffer<'_>);
        /// How many words the current command has.
        8 G_ARGC fn word_count() -> i32;
        /// One word of the current command.
        9 G_ARGV fn word(index: i32, out: Buffer<'_>);
        /// Runs console text now (0), next (1) or last (2).
        14 G_SEND_CONSOLE_COMMAND fn console_text(when: i32, text: Option<BString>);
        /// The serverinfo string.
        22 G_GET_SERVERINFO fn serverinfo(out: Buffer<'_>);
        /// Seconds since 1970, and the local time.
        41 G_REAL_TIME fn real_time(out: Option<Place<'_, CalendarTime>>) -> i32;
        /// Quake3e's extension: documents a cvar.
        582 G_CVAR_SETDESCRIPTION fn cvar_describe(name: BString, help: BString);
        /// Quake3e's extension: looks up an engine feature by name.
        700 G_TRAP_GETVALUE fn extension(out: Buffer<'_>, key: BString) -> bool;
    }
}
