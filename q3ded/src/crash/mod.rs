//! Says where a crash happened, so that an operator knows whether to blame a mod or a plugin.
//!
//! The process is beyond saving by then, and the heap may be corrupt. The handlers allocate
//! nothing, write straight to standard error, and let the system end the process as it would have.
#![allow(unsafe_code)]

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::fs::File;
use std::io::{Cursor, Write};
use std::sync::Mutex;
use std::time::Duration;

use q3_base::text::Escaped;

pub use self::system::install;
use crate::console::terminal;

/// The log's threads get this long to write what led up to the crash.
const LOG_GRACE: Duration = Duration::from_millis(100);

/// A static, because a crash handler is given no context.
static GAME: Mutex<Option<String>> = Mutex::new(None);

/// The log file, which gets the report too.
static COPY: Mutex<Option<File>> = Mutex::new(None);

/// Says which file, besides standard error, a report should go to.
pub fn copy_report_to(file: Option<File>) {
    if let Ok(mut copy) = COPY.lock() {
        *copy = file;
    }
}

/// Records which game module is running.
pub fn note_game(description: Option<String>) {
    if let Ok(mut game) = GAME.lock() {
        *game = description;
    }
}

/// An address in a loaded file.
#[derive(Clone, Copy)]
struct CodeAddress<'a> {
    file: &'a [u8],
    offset: usize,
}

fn report(fault: &str, code: Option<CodeAddress<'_>>) {
    std::thread::sleep(LOG_GRACE);
    terminal::restore();
    match code {
        Some(CodeAddress { file, offset }) => {
            print(format_args!("crashed with {fault} in {} at offset {offset:#x}", Escaped(file)));
        }
        None => print(format_args!("crashed with {fault} outside any library")),
    }
    if let Ok(Some(game)) = GAME.try_lock().as_deref() {
        print(format_args!("the last game module to finish loading was {game}"));
    }
}

fn print(message: std::fmt::Arguments<'_>) {
    let mut line = Cursor::new([0; 1024]);
    let _ = writeln!(line, "ERROR: {message}");
    let line = &line.get_ref()[..line.position() as usize];
    if let Ok(Some(file)) = COPY.try_lock().as_deref_mut() {
        let _ = file.write_all(line);
    }
    system::write_to_stderr(line);
}
