//! The console's input: a prompt on a terminal, plain lines otherwise, and the command pipe.
//!
//! The end of input is not a request to quit, since services run with none at all.

mod editor;
mod lines;
mod pipe;
pub mod terminal;

use std::io::{self, ErrorKind, IsTerminal, Read};
use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use tracing::debug;

use self::lines::Lines;
pub use self::pipe::Pipe;
use crate::input::{Input, Inputs};
use crate::log::Log;

/// How often to try input that cannot be waited for: a non-blocking stream, or the terminal of a
/// process in the background.
const RETRY_PAUSE: Duration = Duration::from_millis(250);

/// Starts the thread that reads standard input. Given a file for its `history`, a terminal gets a
/// prompt.
pub fn start(inputs: Inputs, log: Log, history: Option<PathBuf>) -> io::Result<()> {
    let read = move || {
        if let Some(history) = history.filter(|_| terminal::is_interactive())
            && let Err(error) = editor::run(&inputs, &log, &history)
        {
            debug!("line editing is off: {error}");
        }
        read_plain_lines(&inputs);
    };
    thread::Builder::new().name("console".into()).spawn(read).map(drop)
}

fn read_plain_lines(inputs: &Inputs) {
    let mut stdin = io::stdin();
    let mut lines = Lines::default();
    let mut buffer = [0; 4096];
    let mut submit = |bytes: &[u8]| {
        lines.push(bytes).into_iter().all(|line| inputs.blocking_send(Input::Line(line)).is_ok())
    };
    loop {
        match stdin.read(&mut buffer) {
            Ok(count @ 1..) if submit(&buffer[..count]) => {}
            Ok(1..) => return,
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) if error.kind() == ErrorKind::WouldBlock => thread::sleep(RETRY_PAUSE),
            // A terminal can be typed at again after Ctrl-D or `fg`.
            Ok(0) | Err(_) if stdin.is_terminal() => thread::sleep(RETRY_PAUSE),
            Ok(0) | Err(_) => break,
        }
    }
    submit(b"\n");
}
