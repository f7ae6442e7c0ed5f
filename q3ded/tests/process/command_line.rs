//! Arguments, the environment, game detection and the modes that start no server.

use std::fs;
use std::process::Stdio;

use crate::harness::*;

#[test]
fn help_and_generated_texts_go_to_standard_output() {
    let cases = [
        ("--help", "+set net_port"),
        ("--version", env!("CARGO_PKG_VERSION")),
        ("--man-page", ".TH q3ded 1"),
        ("--man-page", ".SH ENVIRONMENT"),
        ("--completions=bash", "--health"),
    ];
    for (flag, expected) in cases {
        let output = program(&[]).arg(flag).stdout(Stdio::piped()).output().unwrap();
        assert!(output.status.success(), "{flag}");
        assert_holds(&String::from_utf8_lossy(&output.stdout), expected);
    }
}

#[test]
fn every_command_runs_with_its_words_whole() {
    let home = Home::new();
    let mut command = home.command(&[], "");
    command.args([
        "+set", "a", "C++ fans", "+set", "b", "a+b", "+set", "c", "\"\"", "+set", "d", "-8",
    ]);
    command.args((0..35).flat_map(|number| ["+echo".to_owned(), format!("number{number}")]));
    let mut server = Running::start(command.args(["+a", "+b", "+c", "+d", "+quit"]));
    let output = server.exits_with(0);
    for expected in ["number34", "is:\"C++ fans^7", "is:\"a+b^7", "\"c\" is:\"^7", "is:\"-8^7"] {
        assert_holds(output, expected);
    }
}

#[test]
fn the_environment_wins_over_configs_and_loses_to_the_command_line() {
    let home = Home::new();
    fs::write(home.file("a.cfg"), "set sv_hostname config; set rconPassword config").unwrap();
    fs::write(home.file("secret"), "hunter2\n").unwrap();
    let mut command = home.command(&[], &format!("+set sv_maxclients 5 +exec a.cfg {MAP}"));
    command.env("Q3_SV_HOSTNAME", "environment").env("Q3_SV_MAXCLIENTS", "6");
    command.env("Q3_RCONPASSWORD_FILE", home.file("secret")).env("Q3_SV_HOSTNAEM", "typo");
    let mut server = Running::start(&mut command);
    let info = ask(server.address(), "rcon hunter2 serverinfo");
    let words: Vec<_> = info.split_whitespace().collect();
    assert_holds(&words.join(" "), "sv_hostname environment");
    assert_holds(&words.join(" "), "sv_maxclients 5");
    server.type_line("quit");
    let output = server.exits_with(0);
    assert_holds(output, "Q3_SV_HOSTNAEM");
    assert!(!output.contains("hunter2"));
}

#[test]
fn openarena_is_recognised_by_its_folder() {
    let home = Home::new();
    let mut server = home.start(MAP);
    server.expect("Found OpenArena in ");
    assert_holds(&ask(server.address(), "getinfo x"), r"\protocol\71");
}

#[test]
fn missing_data_names_the_folder() {
    let empty = tempfile::tempdir().unwrap();
    let mut command = program(&[]);
    command.env("Q3_FS_BASEPATH", empty.path()).env("Q3_FS_HOMEPATH", empty.path());
    let mut server =
        Running::start(command.arg("+set net_ip 127.0.0.1 +set net_port 0 +map q3dm17"));
    assert_holds(server.exits_with(1), empty.path().to_str().unwrap());
}

#[test]
fn check_reports_mistakes_and_starts_nothing() {
    let home = Home::new();
    fs::write(home.file("good.cfg"), "set sv_fps 40\nmap oa_dm1\n").unwrap();
    fs::write(home.file("bad.cfg"), "set sv_fps 40\nmap nowhere\n").unwrap();
    let check = |config| Running::start(home.command(&[], "+exec").args([config, "--check"]));
    assert!(!check("good.cfg").exits_with(0).contains("socket"));
    assert_holds(check("bad.cfg").exits_with(1), "bad.cfg");
}

#[test]
fn health_follows_the_server() {
    let home = Home::new();
    let mut server = home.start(MAP);
    let address = server.address();
    assert_serves(address);
    let port = address.port().to_string();
    let health = || Running::start(program(&[]).arg("--health").env("Q3_NET_PORT", &port));
    assert_holds(health().exits_with(0), "is serving oa_dm1");
    server.type_line("quit");
    server.exits_with(0);
    assert_holds(health().exits_with(1), &format!("answers at {address}"));
}
