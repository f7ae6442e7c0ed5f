//! The same configs, run by Debian's ioq3ded with its network off, must print the same.

use std::fs;
use std::process::{Command, Stdio};

use q3_cvar::Scope;
use q3_testkit::{BASEOA, IOQ3DED, OPENARENA};
use rand::prelude::*;

use crate::{Console, run, running};

fn reference(config: &[u8]) -> Vec<String> {
    let home = tempfile::tempdir().unwrap();
    fs::create_dir(home.path().join(BASEOA)).unwrap();
    fs::write(home.path().join(BASEOA).join("a.cfg"), config).unwrap();
    let output = Command::new(IOQ3DED)
        .args("+set net_enabled 0 +set dedicated 1 +set com_basegame".split(' '))
        .args([BASEOA, "+set", "fs_basepath", OPENARENA, "+set", "fs_homepath"])
        .arg(home.path())
        .args("+exec a.cfg +echo END +quit".split(' '))
        .env("HOME", home.path())
        .stdin(Stdio::null())
        .output()
        .unwrap_or_else(|error| panic!("{IOQ3DED}: {error}; install ioquake3-server"));
    let log = String::from_utf8_lossy(&output.stderr);
    let (_, rest) = log.split_once("execing a.cfg\n").expect(&log);
    let (output, _) = rest.split_once("END\n").expect(&log);
    output.split_terminator(['\n', '\r']).map(Into::into).collect()
}

/// `output` line by line, without totals: those count every cvar, and the examples have fewer.
fn comparable(output: Vec<String>) -> Vec<String> {
    let lines = output.iter().flat_map(|text| text.split('\n'));
    let is_digit = |character: char| character.is_ascii_digit();
    lines
        .map(|line| {
            if line.contains(" cvar") { line.trim_start_matches(is_digit) } else { line }.into()
        })
        .collect()
}

fn compare(config: &str) {
    let ours = comparable(Console::with_config(config).lines);
    let theirs = comparable(reference(config.as_bytes()));
    for (at, pair) in ours.iter().zip(&theirs).enumerate() {
        assert_eq!(pair.0, pair.1, "after {:#?}", &ours[at.saturating_sub(5)..at]);
    }
    assert_eq!(ours.len(), theirs.len());
    assert!(ours.len() > 1000);
}

#[test]
fn cvar_commands_print_the_same() {
    let commands = [
        "set",
        "seta",
        "sets",
        "setu",
        "toggle",
        "reset",
        "unset",
        "print",
        "cvarlist",
        "cvar_modified",
        "",
    ];
    let names = [
        "zz_a",
        "ZZ_A",
        "zz_b",
        "sv_fps",
        "sv_maxclients",
        "SV_MAXCLIENTS",
        "sv_hostname",
        "sv_cheats",
        "sv_serverid",
        "timescale",
        "sv_floodProtect",
    ];
    let mut random = StdRng::seed_from_u64(1);
    let mut config =
        String::from("set; seta; toggle; reset; unset; print; toggle zz_c; toggle zz_c\n");
    for _ in 0..2500 {
        let (command, name) =
            (commands.choose(&mut random).unwrap(), names.choose(&mut random).unwrap());
        // A bare toggle would leave the ranges that only we enforce.
        let count = random.random_range(usize::from(*command == "toggle")..4);
        let values: Vec<_> =
            (0..count).map(|_| *["12", "20", "\"30\""].choose(&mut random).unwrap()).collect();
        config += &format!("{command} {name} {}\n", values.join(" "));
    }
    compare(&(config + "cvarlist zz; cvarlist Z?_*c; zz_c\n"));
}

#[test]
fn text_splits_into_the_same_commands() {
    let bits = [
        "echo ", ";echo ", "\necho ", "a", "b ", " ", "\"", "/", "//", "/*", "*/", "*", ";", "\ra",
    ];
    let mut random = StdRng::seed_from_u64(2);
    let mut config = String::new();
    for _ in 0..2500 {
        let line: String = (0..8).map(|_| *bits.choose(&mut random).unwrap()).collect();
        // The last two lines close any open comment, whether or not a quote is open in it.
        config += &format!("echo \"\" {line}\n*/\n\"*/\n");
    }
    compare(&config);
}

#[test]
fn it_reads_our_saved_config() {
    let mut cvars = running();
    run(&mut cvars, "sv_hostname \"a; b // c\"");
    let config = [&cvars.saved(Scope::Game).text[..], b"sv_hostname\n"].concat();
    assert_eq!(reference(&config), run(&mut cvars, "sv_hostname").lines);
}
