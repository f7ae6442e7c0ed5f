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
    command.env("Q3_RCONPASSWORD_FILE", home.file("secret"));
    let mut server = Running::start(&mut command);
    let info = ask(server.address(), "rcon hunter2 serverinfo");
    let words: Vec<_> = info.split_whitespace().collect();
    assert_holds(&words.join(" "), "sv_hostname environment");
    assert_holds(&words.join(" "), "sv_maxclients 5");
    server.type_line("quit");
    assert!(!server.exits_with(0).contains("hunter2"));
}

#[test]
fn an_unknown_name_in_the_environment_gets_advice_and_one_of_the_games_gets_none() {
    let home = Home::new();
    let mut command = home.command(&[], MAP);
    command.envs(["Q3_SV_HOSTNAEM", "Q3_XYZZY_PLUGH", "Q3_G_GRAVITY"].map(|name| (name, "1")));
    let mut server = Running::start(&mut command);
    assert_serves(server.address());
    server.type_line("quit");
    let output = server.exits_with(0);
    let unknown = "is not a setting of the server or the game.";
    assert_holds(output, &format!("Q3_SV_HOSTNAEM {unknown} Did you mean Q3_SV_HOSTNAME?"));
    assert_holds(output, &format!("Q3_XYZZY_PLUGH {unknown} Check its spelling against cvarlist."));
    assert_eq!(output.matches(unknown).count(), 2);
}

#[test]
fn the_home_folder_is_where_the_games_client_has_it() {
    let (variable, name) =
        if cfg!(windows) { ("APPDATA", "OpenArena") } else { ("HOME", ".openarena") };
    let user = tempfile::Builder::new().prefix("Zo\u{eb} \u{416}").tempdir().unwrap();
    let mut command = program(&[]);
    command.env(variable, user.path()).env("Q3_FS_BASEPATH", q3_testkit::OPENARENA);
    command.arg("+set net_enabled 0 +writeconfig mine +quit");
    Running::start(&mut command).exits_with(0);
    assert!(user.path().join(name).join("baseoa/mine.cfg").is_file());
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

#[test]
fn a_missing_config_with_no_map_and_no_terminal_is_a_failure() {
    let home = Home::new();
    std::fs::write(home.file("server.cfg.txt"), "map oa_dm1").unwrap();
    let mut server = home.start("+exec server.cfg");
    let output = server.exits_with(1);
    assert_holds(output, &format!("server.cfg was not found in {}", home.path().display()));
    assert_holds(output, "Did you mean server.cfg.txt?");
}
