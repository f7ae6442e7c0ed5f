//! A game cannot choose the plugins that watch it.

use q3_qmm_fixtures::{file_name, probe};

use crate::bytecode::{frames, games_with_bytecode, install};
use crate::rig::{Rig, acting, assert_has, game, games, row};

fn words<const N: usize>(values: [&str; N]) -> Vec<String> {
    values.map(String::from).into()
}

#[test]
fn a_qvm_cannot_write_code_or_the_files_that_choose_plugins() {
    let long = format!("{}.so{}", "a".repeat(60), "x".repeat(300));
    let refused = [
        "evil.so",
        "EVIL.DLL",
        "a/b.so.1",
        "x.dylib",
        "vm/qagame.qvm",
        "z.pk3",
        "qmm2.json",
        "QMM2.JSON",
        "/qmm2.json",
        "./qmm2.json",
        "qmm2.json.",
        "qmm2.json::$DATA",
        "evil.dll ",
        "../other/qmm2.json",
        "..\\evil.txt",
        "qmmexec.cfg",
        &long,
    ];
    for table in games_with_bytecode() {
        let rig = Rig::new(table);
        // The assembler would trim a name's last space.
        let names = refused.iter().map(|name| format!("'{}", name.replace(' ', "|")));
        let open = |name: String| {
            ["1", "2", "3"].map(|mode| ("G_FS_FOPEN_FILE", words([&name, "'fh", mode])))
        };
        let calls: Vec<_> = names.flat_map(open).collect();
        install(&rig, &calls);
        let text = rig.play(&frames(calls.len()));
        assert_eq!(text.matches("The game may not write").count(), calls.len(), "{text}");
        assert_eq!(text.matches("engine gets -1\n").count(), calls.len(), "{text}");
        assert!(!text.contains("engine G_FS"), "{text}");

        install(&rig, &[("G_FS_FOPEN_FILE", words(["'logs/games.log", "'fh", "2"]))]);
        assert_eq!(
            rig.play(&frames(1)),
            "engine G_FS_FOPEN_FILE 'logs/games.log 'fh 2\nengine gets 0\n"
        );
    }
}

#[test]
fn nor_can_it_rename_them_or_have_the_console_write_them() {
    let rig = Rig::new(game("RTCWMP"));
    let calls = [
        ("G_FS_RENAME", words(["'notes.txt", "'evil.so"])),
        ("G_FS_RENAME", words(["'qmm2.json", "'notes.txt"])),
        ("G_SEND_CONSOLE_COMMAND", words(["2", "'writeconfig qmm2.json|"])),
        ("G_FS_RENAME", words(["'a.txt", "'b.txt"])),
    ];
    install(&rig, &calls);
    let text = rig.play(&format!("answer  engine  G_SEND_CONSOLE_COMMAND  0\n{}", frames(4)));
    let wanted =
        ["not write \"evil.so", "not write \"qmm2.json", "can run \"writeconfig", "'a.txt 'b.txt"];
    assert_has(&text, &wanted);
    assert_eq!(text.matches("engine G_FS_RENAME").count(), 1, "{text}");
    assert!(!text.contains("2 'writeconfig"), "{text}");
}

/// Orders in which `who` sends these texts to the console, which then runs them.
fn sending(rig: &Rig, who: &str, texts: &[&str]) -> String {
    let call = row(&rig.table.engine, "G_SEND_CONSOLE_COMMAND").unwrap();
    let when = if call.shape.arguments.len() == 2 { "2  " } else { "" };
    let send = |text| format!("call  engine  {}  {when}'{text}\n", call.name);
    let sent = acting(who, &texts.iter().map(send).collect::<String>());
    format!("{sent}console  '\ncall  game  GAME_RUN_FRAME\n")
}

#[test]
fn only_the_operator_can_load_a_plugin() {
    let file = file_name("late");
    let load = format!("qmm load {file}");
    for table in games() {
        let rig = Rig::new(table);
        rig.write(&file, probe("4.3", "Late", ""));
        rig.write("mod.cfg", &load);
        let attempts: [(&str, &[&str]); 7] = [
            ("game", &[&format!("{load}|")]),
            ("game", &[&format!("say hello;sv QMM \"LOAD\" {file}|")]),
            ("game", &["qm", "m lo", &format!("ad {file}|")]),
            ("game", &["exec mod.cfg|"]),
            ("game", &["ex", "ec mod.cfg|"]),
            ("game", &["qmm unload 1|"]),
            ("plugin", &[&format!("{load}|")]),
        ];
        let orders: String =
            attempts.iter().map(|(who, texts)| sending(&rig, who, texts)).collect();
        let text = rig.play(&format!(
            "{orders}echo  operator:\nconsole  '{load}\ncall  game  GAME_RUN_FRAME"
        ));
        let (refused, allowed) = text.split_once("operator:").unwrap();
        assert_eq!(refused.matches("Only the operator can").count(), attempts.len(), "{text}");
        assert!(!refused.contains("Loaded") && !refused.contains("detached"), "{text}");
        assert_has(allowed, &["Will load", "Loaded Late"]);
    }
}

#[test]
fn the_games_other_commands_go_through_as_they_are() {
    let rig = Rig::new(game("WET"));
    let orders = "answer  engine  G_SEND_CONSOLE_COMMAND  0
        call  engine  G_SEND_CONSOLE_COMMAND  1  'say \"a;qmm load b\";qmm list;qmm pause 1;kick 2|";
    let passed = "engine G_SEND_CONSOLE_COMMAND 1 'say \"a;qmm load b\";qmm list;;kick 2|\n";
    assert_has(&rig.play_as("game", orders), &["can run \"qmm pause 1\"", passed]);
}
