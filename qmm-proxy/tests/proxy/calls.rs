//! Every call of every game, with a plugin that watches, edits, overrides and supersedes it.

use std::fmt::Write;

use qmm2::table::{Kind, Rest, Row, Table};

use crate::rig::{Rig, assert_lines, game, games, row};

/// A value for each of a call's arguments. Another `turn` gives other values.
pub fn arguments(row: &Row<'_>, turn: usize) -> Vec<String> {
    let unknown = [Kind::Word; 8];
    let kinds = if row.shape.rest == Rest::Unknown { &unknown[..] } else { &row.shape.arguments };
    let is_count = |index| {
        kinds.iter().any(|it| matches!(it, Kind::Array { count_at, .. } if *count_at == index))
    };
    let value = |(index, kind): (usize, &Kind)| {
        let number = 10 * turn + index + 1;
        match kind {
            Kind::Int if index % 2 == 1 && !is_count(index) => format!("-{number}"),
            Kind::Int | Kind::Word => number.to_string(),
            Kind::Float => format!("-{number}.25"),
            _ if row.shape.rest == Rest::Formatted && index + 1 == kinds.len() => {
                format!("'{number}:%s:%d:%.1f")
            }
            _ => format!("'text{number}"),
        }
    };
    kinds.iter().enumerate().map(value).collect()
}

/// A result that starts with this digit, as an order gives it and as the caller prints it.
fn result(table: &Table<'_>, row: &Row<'_>, digit: char) -> (String, String) {
    let given = match row.shape.result {
        None if table.api_version.is_some() => return ("0".into(), "".into()),
        Some(Kind::Struct { size32, size64 }) => {
            let size = if size_of::<usize>() == 4 { size32 } else { size64 };
            return (format!("'{digit}"), format!("{{{}}}", digit.to_string().repeat(size)));
        }
        None | Some(Kind::Int | Kind::Word) => format!("-{digit}000"),
        Some(Kind::Float) => format!("{digit}.5"),
        Some(_) => format!("'{digit}th"),
    };
    (given.clone(), given)
}

/// Orders that make each call that `callee` answers, and what they must print.
fn sweep(table: &Table<'_>, caller: &str, callee: &str, rows: &[&Row<'_>]) -> (String, String) {
    let (mut orders, mut wanted) = (String::new(), String::new());
    for row in rows {
        let [own, edited] = [0, 1].map(|turn| arguments(row, turn));
        let [real, chosen] = ['4', '7'].map(|digit| result(table, row, digit));
        let name = row.name;
        let shown = |values: &[String]| format!("{name} {}", values.join(" "));
        let formatted = |values| shown(values).replace("%s:%d:%.1f", "more:7:2.5");
        let call = format!("call  {callee}  {name}  {}", own.join("  "));
        writeln!(orders, "answer  {callee}  {name}  {}", real.0).unwrap();
        for (verdict, edits) in [(0, &[][..]), (0, &edited), (1, &[]), (2, &[])] {
            let hook =
                format!("hook  {callee}  {name}  {verdict}  {}  {}", chosen.0, edits.join("  "));
            writeln!(orders, "{hook}\n{call}").unwrap();
            let passed = if edits.is_empty() { &own } else { &edited };
            writeln!(wanted, "before {}", shown(&own)).unwrap();
            if verdict != 2 {
                writeln!(wanted, "{callee} {}", formatted(passed)).unwrap();
            }
            // The real function fills in a struct after a hook that only overrides.
            let is_struct = matches!(row.shape.result, Some(Kind::Struct { .. }));
            let got = if verdict == 0 || verdict == 1 && is_struct { &real.1 } else { &chosen.1 };
            writeln!(wanted, "after {}\n{caller} gets {got}", shown(passed)).unwrap();
        }
    }
    (orders, wanted)
}

/// The engine's own functions, apart from the one that ends the game.
pub fn syscalls(table: &'static Table<'static>) -> Vec<&'static Row<'static>> {
    // The proxy answers `G_ALLOC` itself unless the engine is a port.
    let is_plain = |row: &&Row<'_>| !["G_ERROR", "G_ALLOC"].contains(&row.role);
    table
        .engine
        .iter()
        .filter(|row| row.number >= 0 && row.variable.is_none())
        .filter(is_plain)
        .collect()
}

#[test]
fn a_plugin_can_watch_edit_override_and_supersede_every_syscall_of_every_game() {
    assert_eq!(games().count(), if size_of::<usize>() == 4 { 12 } else { 7 });
    for table in games() {
        let (orders, wanted) = sweep(table, "game", "engine", &syscalls(table));
        assert_lines(table.code, &Rig::new(table).play_as("game", &orders), &wanted);
    }
}

#[test]
fn a_plugin_can_do_the_same_to_every_game_call() {
    for table in games() {
        let is_plain = |row: &&Row<'_>| !["GAME_INIT", "GAME_SHUTDOWN"].contains(&row.role);
        let rows = table.game.iter().filter(|row| row.variable.is_none()).filter(is_plain);
        let (orders, wanted) = sweep(table, "engine", "game", &rows.collect::<Vec<_>>());
        assert_lines(table.code, &Rig::new(table).play(&orders), &wanted);
    }
}

#[test]
fn a_plugin_can_make_every_call_itself_and_no_hook_sees_that() {
    for table in games() {
        let (mut orders, mut wanted) = (String::new(), String::new());
        let of_game =
            table.game.iter().filter(|row| row.variable.is_none()).map(|row| ("game", row));
        let of_engine = syscalls(table).into_iter().map(|row| ("engine", row));
        for (callee, row) in of_engine.chain(of_game) {
            let mut values = arguments(row, 0);
            if row.shape.rest == Rest::Formatted {
                *values.last_mut().unwrap() = "'%s:%d  'more  7".into();
            }
            let (name, (given, got)) = (row.name, result(table, row, '4'));
            writeln!(orders, "answer  {callee}  {name}  {given}\nhook  {callee}  {name}  2  0")
                .unwrap();
            writeln!(orders, "call  {callee}  {name}  {}", values.join("  ")).unwrap();
            let seen = values.join(" ").replace("%s:%d  'more  7", "more:7");
            writeln!(wanted, "{callee} {name} {seen}\nplugin gets {got}").unwrap();
        }
        assert_lines(table.code, &Rig::new(table).play_as("plugin", &orders), &wanted);
    }
}

#[test]
fn the_engine_sees_the_games_variables_during_a_syscall_and_plugins_hear_of_them() {
    for table in games().filter(|table| table.api_version.is_some()) {
        let name = |role| row(&table.game, role).unwrap().name;
        let [first, size, count] =
            ["GAMEVP_GENTITIES", "GAMEV_GENTITYSIZE", "GAMEV_NUM_ENTITIES"].map(name);
        let orders = format!(
            "hook  engine  G_LOCATE_GAME_DATA  0  0
            write  game  {first}  'entities
            write  game  {size}  800
            write  game  {count}  65
            inside  engine
            call  engine  G_LINKENTITY  'one
            read  engine  {first}
            read  engine  {size}
            read  engine  {count}
            end
            call  engine  G_LINKENTITY  'two"
        );
        let wanted = format!(
            "before G_LOCATE_GAME_DATA 'entities 65 800 0 0
            after G_LOCATE_GAME_DATA 'entities 65 800 0 0
            engine G_LINKENTITY 'one
            engine has {first} 'entities
            engine has {size} 800
            engine has {count} 65
            game gets
            engine G_LINKENTITY 'two
            game gets"
        );
        assert_lines(table.code, &Rig::new(table).play_as("game", &orders), &wanted);
    }
}

#[test]
fn every_variable_is_kept_in_step_both_ways_and_plugins_can_read_it() {
    for table in games().filter(|table| table.api_version.is_some()) {
        let rig = Rig::new(table);
        for row in table.game.iter().filter(|row| row.variable.is_some()).skip(1) {
            let [one, two] =
                if row.variable == Some(Kind::Int) { ["5", "6"] } else { ["'a", "'b"] };
            let name = row.name;
            let orders = format!(
                "inside  game
                call  game  GAME_RUN_FRAME
                write  game  {name}  {one}
                end
                read  engine  {name}
                write  engine  {name}  {two}
                inside  game
                call  game  GAME_RUN_FRAME
                read  game  {name}
                end
                {}",
                crate::rig::acting("plugin", &format!("call  game  {name}"))
            );
            let wanted = [
                format!("engine has {name} {one}\n"),
                format!("game has {name} {two}\n"),
                format!("plugin gets {two}\n"),
            ];
            crate::rig::assert_has(&rig.play(&orders), &wanted.each_ref().map(String::as_str));
        }
    }
}

#[test]
fn calls_nest_and_each_keeps_its_own_verdict() {
    let orders = "hook  engine  G_DROP_CLIENT  1  9
        inside  engine
        call  engine  G_DROP_CLIENT  3  'why
        inside  game
        call  game  GAME_CLIENT_DISCONNECT  3
        call  engine  G_UNLINKENTITY  'player
        end
        end";
    let wanted = "before G_DROP_CLIENT 3 'why
        engine G_DROP_CLIENT 3 'why
        game GAME_CLIENT_DISCONNECT 3
        engine G_UNLINKENTITY 'player
        game gets 0
        engine gets 0
        after G_DROP_CLIENT 3 'why
        game gets 9";
    assert_lines("Q3A", &Rig::new(game("Q3A")).play_as("game", orders), wanted);
}
