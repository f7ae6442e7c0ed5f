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

/// The text of each log that has been moved aside.
fn kept_logs(home: &Home) -> Vec<String> {
    let files = fs::read_dir(home.file("")).unwrap().map(Result::unwrap);
    let kept = files.filter(|it| it.file_name().to_string_lossy().contains(".log.crash-"));
    kept.map(|file| fs::read_to_string(file.path()).unwrap()).collect()
}

#[track_caller]
pub fn await_in_file(home: &Home, text: &str) -> String {
    eventually(|| fs::read_to_string(home.file("qconsole.log")).ok().filter(|it| it.contains(text)))
}

#[test]
fn the_log_of_a_run_that_was_killed_or_failed_is_kept() {
    let home = Home::new();
    let server = home.start("+set logfile 1 +echo doomed");
    await_in_file(&home, "doomed");
    drop(server);
    let mut failed = home.start("+set logfile 1 +map nowhere");
    assert_holds(failed.exits_with(1), "The last run failed or was killed");
    for _ in 0..2 {
        home.start("+set logfile 1 +quit").exits_with(0);
    }
    let kept = kept_logs(&home);
    let holding = |text| kept.iter().filter(|log| log.contains(text)).count();
    assert_eq!([kept.len(), holding("doomed"), holding("nowhere")], [2, 1, 1]);
}

#[test]
fn a_second_server_does_not_empty_the_log_of_the_first() {
    let home = Home::new();
    let mut first = home.start("+set logfile 1 +echo early");
    await_in_file(&home, "early");
    home.start("+set logfile 1 +quit").exits_with(0);
    first.type_line("echo belated; quit");
    first.exits_with(0);
    assert_holds(&await_in_file(&home, "belated"), "early");
    assert_eq!(kept_logs(&home), [""; 0]);
}

#[test]
fn a_format_that_a_config_chooses_covers_the_start() {
    let home = Home::new();
    fs::write(home.file("a.cfg"), "echo before\nset log_format json\nquit").unwrap();
    let mut server = home.start("+exec a.cfg");
    let output = server.exits_with(0);
    assert_eq!(output.matches("before").count(), 1);
    assert!(output.lines().all(|line| line.starts_with("{\"time\":")), "{output}");
}

#[test]
fn json_lines_name_the_map_and_the_slot() {
    let home = Home::new();
    let mut server = home.start(FOR_PLAYERS);
    let address = server.address();
    server.type_line("log_format json; wait; echo ready");
    server.expect("ready");
    let _player = join(address, 1, 0);
    let line: serde_json::Value = serde_json::from_str(&server.expect("ClientConnect: 0")).unwrap();
    assert_eq!((&line["map"], &line["slot"]), (&"oa_dm1".into(), &0.into()));
}
