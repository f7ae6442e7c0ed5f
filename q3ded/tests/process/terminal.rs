//! The prompt, on a pseudo-terminal.

use std::fs::{self, File};
use std::io::Write;

use nix::pty::{Winsize, openpty};
use nix::sys::signal::Signal;
use nix::sys::termios::{LocalFlags, tcgetattr};

use crate::harness::*;

struct Terminal {
    server: Running,
    keyboard: File,
}

impl Terminal {
    fn open(home: &Home) -> Self {
        let size = Winsize { ws_row: 24, ws_col: 80, ws_xpixel: 0, ws_ypixel: 0 };
        let terminal = openpty(&size, None).unwrap();
        // Copies are closed on exec, so other tests' servers do not keep this terminal open.
        let side = || terminal.slave.try_clone().unwrap();
        let keyboard = File::from(terminal.master.try_clone().unwrap());
        let mut command = home.command(&[], "");
        let child =
            command.env("TERM", "xterm").stdin(side()).stdout(side()).stderr(side()).spawn();
        Self { server: Running::reading(child.unwrap(), keyboard.try_clone().unwrap()), keyboard }
    }

    fn is_editing(&self) -> bool {
        !tcgetattr(&self.keyboard).unwrap().local_flags.contains(LocalFlags::ICANON)
    }

    fn press(&mut self, keys: &str) {
        eventually(|| self.is_editing().then_some(()));
        self.keyboard.write_all(keys.as_bytes()).unwrap();
    }

    fn exit_code(&mut self) -> Option<i32> {
        let status = eventually(|| self.server.child.try_wait().unwrap());
        assert!(!self.is_editing(), "the terminal was not restored");
        status.code()
    }
}

#[test]
fn completion_and_history_without_secrets() {
    let home = Home::new();
    let mut terminal = Terminal::open(&home);
    terminal.press("set rconPassword hunter2\rsv_hostn\t\r");
    terminal.server.expect("is:\"noname");
    terminal.press("\x03");
    assert_eq!(terminal.exit_code(), Some(0));
    let history = fs::read_to_string(home.path().join("q3ded_history")).unwrap();
    assert!(history.contains("sv_hostname") && !history.contains("hunter2"), "{history}");

    let mut terminal = Terminal::open(&home);
    terminal.press("\x1b[A\r");
    terminal.server.expect("is:\"noname");
    terminal.press("\x04");
    terminal.server.expect("Type quit");
    terminal.press("quit\r");
    assert_eq!(terminal.exit_code(), Some(0));
}

#[test]
fn signals_and_crashes_restore_the_terminal() {
    let home = Home::new();
    for (signal, code) in [(Signal::SIGTERM, Some(0)), (Signal::SIGABRT, None)] {
        let mut terminal = Terminal::open(&home);
        terminal.press("half a line");
        crate::signals::send(terminal.server.child.id(), signal);
        assert_eq!(terminal.exit_code(), code);
    }
}
