//! When `q3ded` hands over, and what it says if it cannot. A shell script stands in for `q3ded32`.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use q3_qmm_fixtures::library;
use q3_vm::testing::for_other_width;

use super::{Installed, MOD};
use crate::harness::*;
use crate::web::Player;

const STAND_IN: &str = "#!/bin/sh\necho \"stand-in $$ [$*] $Q3_SV_HOSTNAME\" >&2; exit 42";

impl Installed {
    fn with_script(text: &str) -> Self {
        let this = Self::alone();
        fs::write(this.q3ded32(), text).unwrap();
        fs::set_permissions(this.q3ded32(), fs::Permissions::from_mode(0o755)).unwrap();
        this
    }
}

fn narrow(name: &str) -> Vec<u8> {
    for_other_width(library(name))
}

#[track_caller]
fn assert_hands_over(home: &Home, commands: &str, library: &Path) {
    let installed = Installed::with_script(STAND_IN);
    let mut server = installed.start(home, commands);
    let (program, library) = (installed.q3ded32(), library.display());
    let news = format!("Handing over to {}, since {library} is a 32-bit", program.display());
    assert_holds(server.exits_with(42), &news);
}

fn list_plugins(folder: &Path, plugins: &[(&str, Vec<u8>)]) {
    for (name, file) in plugins {
        fs::write(folder.join(name), file).unwrap();
    }
    let names: Vec<_> = plugins.iter().map(|(name, _)| name).collect();
    fs::write(folder.join("qmm2.json"), format!(r#"{{"plugins": {names:?}}}"#)).unwrap();
}

#[test]
fn the_process_goes_on_with_the_same_arguments_and_environment_and_nothing_written() {
    let (home, installed) = (Home::new(), Installed::with_script(STAND_IN));
    home.add_native_game("qagamei386.so", &narrow("puppet"));
    let unmade = home.path().join("unmade");
    let mut command =
        installed.command(&home, &format!("+set logfile 2 +set log_format json {MOD}"));
    command.args(["+set", "fs_cdpath"]).arg(home.path()).args(["+set", "fs_homepath"]).arg(&unmade);
    let words: Vec<_> = command.get_args().map(|it| it.to_str().unwrap().to_owned()).collect();
    let mut server = Running::start(command.env("Q3_SV_HOSTNAME", "Old"));
    let expected = format!("stand-in {} [{}] Old", server.child.id(), words.join(" "));
    let lines: Vec<_> = server.exits_with(42).lines().collect();
    assert!(lines[0].starts_with('{') && lines[0].contains("Handing over"), "{lines:?}");
    assert_eq!(lines[1..], [expected]);
    assert!(!unmade.exists());
}

#[test]
fn a_secret_in_a_pipe_is_left_for_q3ded32() {
    let (home, installed) = (Home::new(), Installed::with_script("#!/bin/sh\nhead -n 1 >&2"));
    home.add_native_game("qagamei386.so", &narrow("puppet"));
    let mut command = installed.command(&home, MOD);
    let mut server = Running::start(command.env("Q3_RCONPASSWORD_FILE", "/dev/stdin"));
    server.type_line("swordfish");
    assert_holds(server.exits_with(0), "\nswordfish");
}

#[test]
fn a_mod_with_only_a_32_bit_library_hands_over_whatever_its_name_and_vm_game() {
    for name in ["qagamei386.so", "qagamex86.so", "qagame.so"] {
        let home = Home::new();
        let path = home.add_native_game(name, &narrow("puppet"));
        for more in ["+set vm_game 0", "+set vm_game 2", "--check"] {
            assert_hands_over(&home, &format!("{MOD} {more}"), &path);
        }
    }
}

#[test]
fn a_32_bit_plugin_or_a_game_behind_qmms_proxy_hands_over() {
    let home = Home::new().with_plugin(&narrow("idle"));
    assert_hands_over(&home, MAP, &home.file("plugin.so"));

    home.add_native_game("qagamei386.so", &narrow("proxy"));
    let game = home.add_native_game("qmm_qagamei386.so", &narrow("puppet"));
    assert_hands_over(&home, MOD, &game);

    let home = Home::new();
    let game = home.add_native_game("chosen.so", &narrow("puppet"));
    assert_hands_over(&home, &format!("{MOD} --qmm_mod chosen.so"), &game);
}

#[test]
fn a_mod_that_has_code_for_64_bits_stays() {
    let installed = Installed::with_script(STAND_IN);
    let loaded = |home: &Home| {
        let mut server = installed.start(home, NATIVE_GAME);
        server.expect("Loaded ")
    };
    let home = Home::new();
    home.add_native_game("qagamei386.so", &narrow("puppet"));
    let pak = home.path().join("native/game.pk3");
    fs::copy(home.file("zzz.pk3"), &pak).unwrap();
    assert_holds(&loaded(&home), "game.pk3 (compiled on load)");
    fs::remove_file(pak).unwrap();
    home.add_native_game("qagamex86_64.so", &library("puppet"));
    assert_holds(&loaded(&home), "qagamex86_64.so (native)");

    // QMM's proxy is no game, so this mod has none of its own.
    let home = Home::new();
    home.add_native_game("qagamei386.so", &narrow("proxy"));
    assert_holds(&loaded(&home), "zzz.pk3 (compiled on load)");
}

#[test]
fn mixed_widths_are_named() {
    let (home, installed) = (Home::new(), Installed::with_script(STAND_IN));
    list_plugins(&home.file(""), &[("old.so", narrow("idle")), ("new.so", library("idle"))]);
    let mut server = installed.start(&home, MAP);
    let error = server.expect("ERROR: ");
    assert_holds(&error, "old.so is a 32-bit library and ");
    assert_holds(&error, "new.so is a 64-bit one");
    assert_serves(server.address());

    let home = Home::new();
    let game = home.add_native_game("qagamei386.so", &narrow("puppet"));
    list_plugins(game.parent().unwrap(), &[("new.so", library("idle"))]);
    assert_holds(
        installed.start(&home, MOD).exits_with(1),
        "qagamei386.so is a 32-bit library and ",
    );

    let home = Home::new();
    let game = home.add_native_game("own.so", &library("puppet"));
    list_plugins(game.parent().unwrap(), &[("old.so", narrow("idle"))]);
    let mut server = installed.start(&home, &format!("{MOD} --qmm_mod own.so"));
    assert_holds(&server.expect("ERROR: "), "own.so is a 64-bit one");
}

#[test]
fn a_q3ded32_that_cannot_run_is_named_and_no_other_game_takes_the_mods_place() {
    let itself = Installed::alone();
    symlink("q3ded", itself.q3ded32()).unwrap();
    for (installed, cause) in [
        (Installed::alone(), "which runs those, is missing"),
        (itself, "is not a 32-bit program"),
        (Installed::with_script("#!/no/such/loader"), "apt install libc6-i386"),
    ] {
        let home = Home::new().with_plugin(&narrow("idle"));
        let game = home.add_native_game("qagamei386.so", &narrow("puppet"));
        let mut server = installed.start(&home, MOD);
        let error = server.expect("ERROR: ");
        for part in [game.to_str().unwrap(), installed.q3ded32().to_str().unwrap(), cause] {
            assert_holds(&error, part);
        }
        assert!(!server.exits_with(1).contains("Loaded"), "{}", server.output);
        installed.start(&home, &format!("{MOD} --check")).exits_with(1);

        // The game can do without a plugin.
        assert_serves(installed.start(&home, MAP).address());
    }
}

#[test]
fn later_the_file_is_named_and_the_match_goes_on() {
    let (home, installed) =
        (Home::new().with_plugin(&library("idle")), Installed::with_script(STAND_IN));
    home.add_native_game("qagamei386.so", &narrow("puppet"));
    fs::write(home.file("old.so"), narrow("idle")).unwrap();
    let mut server = installed.start(&home, FOR_PLAYERS);
    let mut player = Player::join(server.address(), "Ann");
    for (line, file) in [("qmm load old.so", "old.so"), ("game_restart native", "qagamei386.so")] {
        server.type_line(line);
        let error = server.expect("a library for 32-bit x86");
        assert_holds(&error, file);
        assert_holds(&error, "so that q3ded32 takes over");
        player.play(5);
    }
}
