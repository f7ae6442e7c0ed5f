//! Signals that stop the server, and those that must not.

use std::fs;

use nix::sys::signal::Signal::{
    self, SIGALRM, SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2,
};
use nix::sys::signal::kill;
use nix::unistd::Pid;

use crate::harness::*;
use crate::logging::await_in_file;

pub fn send(process: u32, signal: Signal) {
    kill(Pid::from_raw(process.cast_signed()), signal).unwrap();
}

fn serving(home: &Home, wrapper: &[&str], commands: &str) -> Running {
    let mut server = Running::start(&mut home.command(wrapper, &format!("{commands} {MAP}")));
    assert_serves(server.address());
    server
}

#[test]
fn each_signal_lets_the_game_shut_down() {
    let home = Home::new();
    for signal in [SIGTERM, SIGINT, SIGQUIT] {
        let mut server = serving(&home, &["env", "--default-signal"], "+wait");
        send(server.child.id(), signal);
        assert_holds(server.exits_with(0), "ShutdownGame");
    }
}

#[test]
fn a_renamed_log_is_reopened() {
    let home = Home::new();
    let mut server = serving(&home, &["env", "--default-signal"], "+set logfile 1");
    for signal in [SIGHUP, SIGUSR1, SIGUSR2] {
        server.type_line(&format!("echo before {signal}"));
        await_in_file(&home, &format!("before {signal}"));
        fs::rename(home.file("qconsole.log"), home.file("qconsole.log.1")).unwrap();
        send(server.child.id(), signal);
        await_in_file(&home, "");
        server.type_line(&format!("echo after {signal}"));
        assert_eq!(await_in_file(&home, "\n").trim(), format!("after {signal}"));
    }
    // A signal without a rename loses nothing.
    send(server.child.id(), SIGHUP);
    server.type_line("wait 5; quit");
    server.exits_with(0);
    assert_holds(&await_in_file(&home, "ShutdownGame"), "after SIGUSR2");
}

#[test]
fn stray_signals_do_not_kill() {
    let home = Home::new();
    let mut server = serving(&home, &["env", "--default-signal"], "+wait");
    for signal in [SIGHUP, SIGUSR1, SIGUSR2, SIGALRM, SIGPIPE] {
        send(server.child.id(), signal);
        server.type_line("wait 5; echo alive");
        server.expect("alive");
    }
    server.type_line("quit");
    assert_holds(server.exits_with(0), "ShutdownGame");
}

#[test]
fn nohup_is_respected() {
    let home = Home::new();
    let mut server = serving(&home, &["nohup"], "+wait");
    send(server.child.id(), SIGHUP);
    server.type_line("wait 5; echo alive");
    server.expect("alive");
}

#[test]
fn sigterm_can_drain_and_a_second_one_quits() {
    let home = Home::new();
    let mut server = home.start(&format!("+set sys_sigterm drain {FOR_PLAYERS}"));
    let address = server.address();
    let _player = join(address, 1, 0);
    send(server.child.id(), SIGTERM);
    server.expect("Draining");
    assert_serves(address);
    send(server.child.id(), SIGTERM);
    assert_holds(server.exits_with(0), "ShutdownGame");
}

#[cfg(target_os = "linux")]
#[test]
fn process_one_stops_too() {
    let home = Home::new();
    let unshare = ["unshare", "--map-root-user", "--pid", "--kill-child"];
    let mut server = serving(&home, &unshare, "+wait");
    let parent = server.child.id().to_string();
    let child = std::process::Command::new("pgrep").args(["-P", &parent]).output().unwrap().stdout;
    send(String::from_utf8(child).unwrap().trim().parse().unwrap(), SIGTERM);
    assert_holds(server.exits_with(0), "ShutdownGame");
}
