//! Stopping by signal.

use nix::sys::signal::Signal::{self, SIGHUP, SIGINT, SIGTERM};
use nix::sys::signal::kill;
use nix::unistd::Pid;

use crate::harness::*;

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
    for signal in [SIGTERM, SIGINT, SIGHUP] {
        let mut server = serving(&home, &["env", "--default-signal"], "+wait");
        send(server.child.id(), signal);
        assert_holds(server.exits_with(0), "ShutdownGame");
    }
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
