//! Formats, the log file, and readers that misbehave.

use std::fs;
use std::io::{BufRead, BufReader};

use crate::harness::*;

#[test]
fn json_covers_every_line_and_the_file_gets_the_same() {
    let home = Home::new();
    let mut server = home.start(&format!("+set log_format json +set logfile 1 {MAP} +quit"));
    let output = server.exits_with(0);
    for line in output.lines() {
        let line: serde_json::Value = serde_json::from_str(line).unwrap();
        assert!(["time", "level", "message"].iter().all(|key| line[key].is_string()), "{line}");
    }
    assert_holds(output, "ShutdownGame");
    assert_eq!(fs::read_to_string(home.file("qconsole.log")).unwrap(), output);
}

#[test]
fn the_file_starts_afresh_or_grows() {
    let home = Home::new();
    for (mode, runs) in [(1, 1), (2, 1), (3, 2)] {
        home.start(&format!("+set logfile {mode} +echo marker +quit")).exits_with(0);
        let file = fs::read_to_string(home.file("qconsole.log")).unwrap();
        assert_eq!(file.matches("marker").count(), runs);
    }
}

#[test]
fn a_file_that_a_config_turns_on_has_the_start() {
    let home = Home::new();
    fs::write(home.file("a.cfg"), "set logfile 2\nmap oa_dm1").unwrap();
    let mut server = home.start("+exec a.cfg");
    server.type_line("quit");
    let output = server.exits_with(0);
    assert_eq!(fs::read_to_string(home.file("qconsole.log")).unwrap(), output);
}

#[test]
fn settings_apply_while_running() {
    let home = Home::new();
    let mut server = home.start("+echo ^1raw");
    server.expect("^1raw");
    server.type_line("com_ansiColor 1; echo changed");
    server.expect("changed");
    server.type_line("echo ^1red");
    server.expect("\x1b[0;31mred");
}

#[test]
fn output_that_is_blocked_or_closed_stops_nothing() {
    for close in [false, true] {
        let home = Home::new();
        let mut child = home.command(&[], &format!("+set rconPassword x {MAP}")).spawn().unwrap();
        let mut output = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
        let opened = output.find(|line| line.contains(" socket: ")).unwrap();
        let address = opened.rsplit(' ').next().unwrap().parse().unwrap();
        let _unread = (!close).then_some(output);

        let mut server = Running::reading(child, std::io::empty());
        // Several times what a pipe holds.
        (0..400).for_each(|_| server.type_line(&format!("echo {}", "x".repeat(900))));
        server.type_line("set progress finished");
        eventually(|| ask(address, "rcon x progress").contains("finished").then_some(()));
        server.type_line("quit");
        server.exits_with(0);
    }
}
