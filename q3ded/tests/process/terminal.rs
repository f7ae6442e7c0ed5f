//! The prompt, on a pseudo-terminal.

use std::fs::{self, File};
use std::io::Write;
use std::process::Stdio;

use nix::pty::{Winsize, openpty};
use nix::sys::signal::Signal;
use nix::sys::termios::{LocalFlags, tcgetattr};

use crate::harness::*;
use crate::logging::await_in_file;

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

/// A server that leads a session, as one started by ssh does. `script` owns the terminal, so the
/// kernel hangs that up when `script` is killed. Gives `script` and the server's process.
fn start_in_session(home: &Home, wrapper: &[&str]) -> (Running, u32) {
    let server = home.command(wrapper, &format!("+set logfile 1 {MAP}"));
    let words = std::iter::once(server.get_program()).chain(server.get_args());
    let words: String = words.map(|word| format!(" '{}'", word.display())).collect();
    let mut script = std::process::Command::new("script");
    script.args(["-qc", &format!("echo $$ >pid; exec env --default-signal{words}"), "/dev/null"]);
    script.current_dir(home.path()).env("SHELL", "/bin/sh");
    let script =
        Running::start(script.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()));
    await_in_file(home, "InitGame");
    (script, fs::read_to_string(home.path().join("pid")).unwrap().trim().parse().unwrap())
}

#[test]
fn logrotate_leaves_a_server_on_a_terminal_running_and_a_hangup_stops_it() {
    let home = Home::new();
    let (mut script, server) = start_in_session(&home, &[]);
    fs::remove_file(home.file("qconsole.log")).unwrap();
    crate::signals::send(server, Signal::SIGHUP);
    await_in_file(&home, "");
    script.type_line("wait 30; echo alive");
    assert!(!await_in_file(&home, "alive").contains("ShutdownGame"));
    drop(script);
    await_in_file(&home, "ShutdownGame");
}

#[test]
fn a_server_under_nohup_outlives_its_terminal() {
    let home = Home::new();
    fs::write(home.file("autoexec.cfg"), "set com_pipefile commands").unwrap();
    let (script, _) = start_in_session(&home, &["nohup"]);
    drop(script);
    fs::write(home.file("commands"), "wait 30; echo alive; quit\n").unwrap();
    assert_holds(&await_in_file(&home, "ShutdownGame"), "alive");
}
