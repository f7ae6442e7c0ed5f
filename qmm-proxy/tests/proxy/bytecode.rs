//! QVMs, which run on our VM while the engine takes the proxy for a native game.

use std::fmt::Write;

use q3_vm::testing::assemble;
use qmm2::table::{Kind, Rest, Table};

use crate::calls::{arguments, syscalls};
use crate::rig::{Rig, assert_has, assert_lines, game, games, row};

pub fn games_with_bytecode() -> impl Iterator<Item = &'static Table<'static>> {
    games().filter(|table| table.bytecode.is_some())
}

/// Installs a QVM that makes one of these syscalls, chosen by the time of a frame, and gives its
/// result. The values are as the host takes them.
pub fn install(rig: &Rig, calls: &[(&str, Vec<String>)]) {
    let frame = row(&rig.table.game, "GAME_RUN_FRAME").unwrap().number;
    let mut code = format!("enter 96; local 104; load4; const {frame}; ne done\n");
    for (case, (name, values)) in calls.iter().enumerate() {
        writeln!(code, "local 108; load4; const {case}; ne not{case}").unwrap();
        for (index, value) in values.iter().enumerate() {
            let label = format!("data{case}_{index}");
            let text = value.strip_prefix('\'').map(|text| text.replace('|', "\\n"));
            let value = text.map_or(value, |text| {
                writeln!(code, "string {label} {text}").unwrap();
                &label
            });
            writeln!(code, "const {value}; arg {}", 8 + 4 * index).unwrap();
        }
        let number = rig.table.engine.iter().find(|row| row.name == *name).unwrap().number;
        writeln!(code, "syscall {number}; leave; not{case}:").unwrap();
    }
    code += "done: const 0; leave; push; leave";
    rig.write(rig.table.bytecode.unwrap(), assemble(&code).image);
}

/// Orders that run each of the syscalls that [`install`] was given.
pub fn frames(count: usize) -> String {
    (0..count).map(|case| format!("call  game  GAME_RUN_FRAME  {case}\n")).collect()
}

#[test]
fn plugins_and_engines_get_every_pointer_of_a_qvm_as_an_address() {
    assert_eq!(games_with_bytecode().count(), if size_of::<usize>() == 4 { 4 } else { 3 });
    for table in games_with_bytecode() {
        let mut rows = syscalls(table);
        // The VM answers the first two of its C library itself, and the third gives its own pointer.
        rows.retain(|row| row.shape.rest == Rest::Nothing && !(100..=102).contains(&row.number));
        rows.retain(|row| !["G_SQRT", "G_LOCATE_GAME_DATA"].contains(&row.role));
        let calls: Vec<_> = rows.iter().map(|row| (row.name, arguments(row, 0))).collect();
        let (rig, mut orders, mut wanted) = (Rig::new(table), String::new(), String::new());
        install(&rig, &calls);
        for (case, (name, values)) in calls.iter().enumerate() {
            writeln!(orders, "answer  engine  {name}  {case}\nhook  engine  {name}  0  0").unwrap();
            writeln!(orders, "call  game  GAME_RUN_FRAME  {case}").unwrap();
            for seer in ["before", "engine", "after"] {
                writeln!(wanted, "{seer} {name} {}", values.join(" ")).unwrap();
            }
            writeln!(wanted, "engine gets {case}").unwrap();
        }
        assert_lines(table.code, &rig.play(&orders), &wanted);
    }
}

#[test]
fn a_qvm_comes_before_the_library_and_keeps_its_jit() {
    for table in games_with_bytecode() {
        let rig = Rig::new(table);
        install(&rig, &[]);
        let loaded = format!("Loaded mod: {}", table.bytecode.unwrap());
        assert_has(&rig.play("console  'qmm info"), &[&loaded, "compiled", "QVM instructions"]);
    }
}

#[test]
fn a_qvm_gets_copies_of_the_engines_texts_and_vectors() {
    for (code, name, values, index) in [
        ("JK2MP", "GAME_ROFF_NOTETRACK_CALLBACK", "1  'sound", 1),
        ("RTCWMP", "GAME_RETRIEVE_MOVESPEEDS_FROM_CLIENT", "1  'sound", 1),
        ("RTCWMP", "AICAST_VISIBLEFROMPOS", "'sound  1  'other  2  3", 0),
        ("RTCWMP", "AICAST_VISIBLEFROMPOS", "'other  1  'sound  2  3", 2),
    ] {
        let rig = Rig::new(game(code));
        let call = row(&rig.table.game, name).unwrap();
        assert!(matches!(call.shape.arguments[index], Kind::Text | Kind::Vector));
        let source = format!(
            "enter 16; local 24; load4; const {}; ne done
            local {}; load4; arg 8; syscall 0; pop
            done: const 0; leave; push; leave",
            call.number,
            28 + 4 * index
        );
        rig.write(rig.table.bytecode.unwrap(), assemble(&source).image);
        assert_eq!(rig.play(&format!("call  game  {name}  {values}")), "soundengine gets 0\n");
    }
}

#[test]
fn a_qvms_refusal_of_a_player_reaches_the_engine_as_text() {
    for table in games_with_bytecode() {
        let rig = Rig::new(table);
        let source = "string no Banned.\nenter 8; const no; leave; push; leave";
        rig.write(table.bytecode.unwrap(), assemble(source).image);
        assert_eq!(rig.play("call  game  GAME_CLIENT_CONNECT  0  1  0"), "engine gets 'Banned.\n");
    }
}

#[test]
fn a_length_is_cut_to_the_qvms_memory_before_the_engine_sees_it() {
    let rig = Rig::new(game("JK2MP"));
    install(&rig, &[("G_FS_WRITE", ["'data", "2000000000", "1"].map(String::from).into())]);
    let text = rig.play(&frames(1));
    let len: u32 = text.split(' ').nth(3).unwrap().parse().unwrap();
    assert!(text.starts_with("engine G_FS_WRITE 'data ") && len < 1 << 20, "{text}");
}

#[test]
fn a_qvms_fault_is_the_engines_error_and_the_next_level_runs() {
    let rig = Rig::new(game("Q3A"));
    let source = "vmMain: enter 8; local 16; load4; const 8; ne done
        const 1; local 20; load4; divi; leave
        done: const 0; leave; push; leave";
    let program = assemble(source);
    rig.write("vm/qagame.qvm", program.image);
    rig.write("vm/qagame.map", program.map);
    let orders = "call  game  GAME_RUN_FRAME  0
        load
        call  game  GAME_INIT
        call  game  GAME_RUN_FRAME  1";
    let wanted = ["in vmMain", "engine stops: QMM: ", "zero", "detached", "attached", "gets 1\n"];
    assert_has(&rig.play(orders), &wanted);
}

#[test]
fn a_damaged_qvm_is_named_and_the_library_runs() {
    let rig = Rig::new(game("Q3A"));
    rig.write("vm/qagame.qvm", "not bytecode at all, though it is long enough");
    let wanted = ["[Warning] (QMM) ", "vm/qagame.qvm", "game GAME_INIT"];
    assert_has(&rig.run("load\ncall  game  GAME_INIT"), &wanted);
}
