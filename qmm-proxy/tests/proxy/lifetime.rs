//! Levels, errors, and plugins that come and go.

use q3_qmm_fixtures::{INTERFACES, file_name, probe};
use qmm2::table::Table;

use crate::rig::{Rig, acting, assert_has, game, games, row};

const NEXT_LEVEL: &str = "load\ncall  game  GAME_INIT\ncall  game  GAME_RUN_FRAME\n";

/// What an error and then [`NEXT_LEVEL`] print.
const RECOVERY: [&str; 5] = [
    "game GAME_SHUTDOWN",
    "plugin detached",
    "plugin attached",
    "game GAME_INIT",
    "game GAME_RUN_FRAME",
];

/// An order that raises an error with this text.
fn error(table: &Table<'static>, text: &str) -> String {
    let has_level = row(&table.engine, "G_ERROR").unwrap().shape.arguments.len() == 2;
    format!("call  engine  G_ERROR  {}'{text}", if has_level { "1  " } else { "" })
}

#[test]
fn each_level_attaches_afresh_whether_or_not_the_engine_reloads_the_library() {
    for table in games() {
        let end = "call  game  GAME_SHUTDOWN\n";
        let text =
            Rig::new(table).play(&format!("{end}call  game  GAME_INIT\n{end}unload\n{NEXT_LEVEL}"));
        assert_has(&text, &[&RECOVERY[..4], &RECOVERY].concat());
        assert!(text.contains(&format!("attached to {}\n", table.code)), "{text}");
    }
}

#[test]
fn an_error_of_the_game_or_a_plugin_reaches_the_engine_and_the_next_level_runs() {
    for (table, who) in games().flat_map(|table| [(table, "game"), (table, "plugin")]) {
        let rig = Rig::new(table);
        let orders = acting(who, &error(table, "it broke"));
        let text = rig.play(&format!("{}{NEXT_LEVEL}", orders.split_once("echo  ends").unwrap().0));
        assert_has(&text, &[&["engine stops: it broke\n"][..], &RECOVERY].concat());
        assert_has(
            &std::fs::read_to_string(rig.path("qmm2.log.1")).unwrap(),
            &["[Fatal] (QMM) it broke"],
        );
    }
}

#[test]
fn an_errors_text_is_formatted_once() {
    let orders =
        "inside  game\ncall  game  GAME_RUN_FRAME\ncall  engine  G_ERROR  '%s %d %.1f 100%%s";
    assert_has(&Rig::new(game("QUAKE2")).play(orders), &["engine stops: more 7 2.5 100%s\n"]);
}

#[test]
fn the_engine_can_jump_out_of_any_call_again_and_again() {
    for (table, who) in games().flat_map(|table| [(table, "game"), (table, "plugin")]) {
        let orders =
            acting(who, "inside  engine\ncall  engine  G_LINKENTITY  'one\nerror  bad entity");
        let round = format!("{}{NEXT_LEVEL}", orders.split_once("echo  ends").unwrap().0);
        let after = "call  game  GAME_SHUTDOWN\ncall  game  GAME_INIT\nconsole  'qmm pause 1";
        let text = Rig::new(table).play(&format!("{}{after}", round.repeat(3)));
        let round = [&["engine stops: bad entity"][..], &RECOVERY].concat();
        assert_has(&text, &[&round.repeat(3)[..], &["Will pause"]].concat());
    }
}

#[test]
fn the_engine_can_jump_out_of_a_qvms_syscall() {
    let rig = Rig::new(game("Q3A"));
    crate::bytecode::install(&rig, &[("G_LINKENTITY", vec!["'one".into()])]);
    let round =
        format!("inside  engine\ncall  game  GAME_RUN_FRAME  0\nerror  bad entity\n{NEXT_LEVEL}");
    let wanted =
        ["engine stops: bad entity", "detached", "attached", "G_LINKENTITY 'one\nengine gets 0"];
    assert_has(&rig.play(&round.repeat(3)), &wanted.repeat(3));
}

#[test]
fn plugins_of_every_interface_run_side_by_side() {
    let rig = Rig::new(game("JAMP"));
    let names = INTERFACES.map(|interface| file_name(&format!("probe{interface}")));
    for (interface, name) in INTERFACES.iter().zip(&names) {
        rig.write(
            name,
            probe(interface, interface, "game 8: helper 2, int last, int arg0, set 0 arg0+1"),
        );
    }
    rig.write("qmm2.json", format!("{{ \"plugins\": {names:?} }}"));
    // Interface 1 gets its arguments by value, so its edit is lost.
    let times = (INTERFACES[0] == "1.0").then_some(1).into_iter().chain(1..);
    let line = |(name, time)| format!("{name}: 0\n{name}: {time}\n");
    let lines = INTERFACES.iter().zip(times).map(line);
    let last = "game GAME_RUN_FRAME 11\nengine gets 0\n".to_owned();
    assert_eq!(rig.play("call  game  GAME_RUN_FRAME  1"), lines.chain([last]).collect::<String>());
}

#[test]
fn the_operators_changes_take_effect_in_the_level_and_outlast_it() {
    for table in games() {
        let file = file_name("witness");
        let orders = format!(
            "hook  game  GAME_RUN_FRAME  0  0
            console  'sv qmm unload witness
            call  game  GAME_RUN_FRAME
            call  game  GAME_SHUTDOWN
            unload
            {NEXT_LEVEL}
            echo  loading
            console  'qmm load {file}
            call  game  GAME_RUN_FRAME
            console  'qmm list"
        );
        let text = Rig::new(table).play(&orders);
        let (without, with) = text.split_once("loading\n").unwrap();
        assert_has(without, &["plugin detached", "Unloaded Witness", "loaded 0 plugin(s)"]);
        assert!(!without.contains("before GAME_RUN_FRAME"), "{text}");
        assert_has(with, &["plugin attached", "before GAME_RUN_FRAME", "(QMM)  1 - Witness [1]"]);
    }
}

#[test]
fn the_config_for_each_start_runs_and_the_log_is_beside_the_proxy() {
    for table in games() {
        let rig = Rig::new(table);
        rig.write("qmmexec.cfg", "qmm credits");
        let text = rig.run("load\ncall  game  GAME_INIT\nconsole  '");
        assert_has(&text, &["game GAME_INIT", "Kevin Masterson"]);
        let log = std::fs::read_to_string(rig.path("qmm2.log")).unwrap();
        assert_has(
            &log,
            &[&format!("[Info] (QMM) QMM v2.6.0 runs {}", table.title), "Loaded Witness"],
        );
    }
}
