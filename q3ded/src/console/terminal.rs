//! The terminal's mode, which the prompt changes and every way of exiting must put back.
//!
//! The saved mode is a static because a crash handler has nowhere else to find it.

use std::io::{self, IsTerminal};
use std::sync::OnceLock;
use std::time::Duration;

pub use self::system::is_in_background;

/// The prompt's thread cannot be interrupted or asked, so an exit gives it this long to show the
/// last lines that it was handed.
const LAST_PAINT: Duration = Duration::from_millis(50);

static SAVED: OnceLock<system::Mode> = OnceLock::new();

/// Whether a person is typing at this process and reading its output.
pub fn is_interactive() -> bool {
    let streams =
        [io::stdin().is_terminal(), io::stdout().is_terminal(), io::stderr().is_terminal()];
    streams == [true; 3] && !is_in_background()
}

/// Remembers the current mode.
pub fn save() -> io::Result<()> {
    let _ = SAVED.set(system::Mode::current()?);
    Ok(())
}

/// Erases the prompt and puts the saved mode back, if there is one. A signal handler may call it.
pub fn restore() {
    if let Some(mode) = SAVED.get().filter(|_| !is_in_background()) {
        std::thread::sleep(LAST_PAINT);
        mode.apply();
    }
}

#[cfg(unix)]
#[allow(unsafe_code)]
mod system {
    use std::io;
    use std::os::fd::BorrowedFd;

    use nix::sys::termios::{self, SetArg};
    use nix::unistd;

    /// Erases the line, and turns off bracketed paste.
    const RESET: &[u8] = b"\r\x1b[K\x1b[?2004l";

    // SAFETY: the standard streams stay open for the life of the process.
    const STDIN: BorrowedFd = unsafe { BorrowedFd::borrow_raw(libc::STDIN_FILENO) };
    // SAFETY: as above.
    const STDOUT: BorrowedFd = unsafe { BorrowedFd::borrow_raw(libc::STDOUT_FILENO) };

    pub struct Mode(libc::termios);

    impl Mode {
        pub fn current() -> io::Result<Self> {
            Ok(Self(termios::tcgetattr(STDIN)?.into()))
        }

        pub fn apply(&self) {
            let _ = termios::tcsetattr(STDIN, SetArg::TCSANOW, &self.0.into());
            let mut output =
                libc::pollfd { fd: libc::STDOUT_FILENO, events: libc::POLLOUT, revents: 0 };
            // SAFETY: the pointer is to one `pollfd`.
            let has_room = unsafe { libc::poll(&mut output, 1, 0) } == 1;
            // A stalled terminal must not hold up the exit.
            if has_room {
                let _ = unistd::write(STDOUT, RESET);
            }
        }
    }

    /// Whether the shell has given the terminal to another job.
    pub fn is_in_background() -> bool {
        unistd::tcgetpgrp(STDIN).is_ok_and(|foreground| foreground != unistd::getpgrp())
    }
}

#[cfg(windows)]
#[allow(unsafe_code)]
mod system {
    use std::io;
    use std::os::windows::io::AsRawHandle;

    use windows_sys::Win32::System::Console::{CONSOLE_MODE, GetConsoleMode, SetConsoleMode};

    pub struct Mode(CONSOLE_MODE);

    impl Mode {
        pub fn current() -> io::Result<Self> {
            let mut mode = 0;
            // SAFETY: the pointer is to a live integer, and a bad handle only makes the call fail.
            let found = unsafe { GetConsoleMode(io::stdin().as_raw_handle(), &mut mode) } != 0;
            found.then_some(Self(mode)).ok_or_else(io::Error::last_os_error)
        }

        pub fn apply(&self) {
            // SAFETY: a bad handle only makes the call fail.
            unsafe { SetConsoleMode(io::stdin().as_raw_handle(), self.0) };
        }
    }

    /// Windows has no job control.
    pub fn is_in_background() -> bool {
        false
    }
}
