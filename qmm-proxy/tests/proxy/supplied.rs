//! The calls that plugins expect and an engine lacks.

use std::fs;

use crate::rig::{Rig, acting, assert_has, assert_lines, game, games, row};

/// The games for which the proxy supplies this call.
fn lacking(name: &str) -> Vec<Rig> {
    let lacks = |table: &&qmm2::table::Table<'static>| {
        row(&table.engine, name).is_some_and(|it| it.number < 0)
    };
    let rigs: Vec<_> = games().filter(lacks).map(Rig::new).collect();
    assert!(!rigs.is_empty());
    rigs
}

#[test]
fn cvars() {
    for rig in lacking("G_CVAR_REGISTER") {
        let orders = "call  engine  G_CVAR_REGISTER  0  'limit  '42 frags  0
            call  engine  G_CVAR_VARIABLE_INTEGER_VALUE  'limit
            call  engine  G_CVAR_VARIABLE_STRING_BUFFER  'limit  buffer  5
            show
            call  engine  G_CVAR_VARIABLE_STRING_BUFFER  'qmm_version  buffer  99
            show";
        assert_has(
            &rig.play_as("plugin", orders),
            &["gets 42\n", "buffer '42 f\n", "buffer 'v2.6.0\n"],
        );
    }
}

#[test]
fn the_maps_entities_as_tokens() {
    for rig in lacking("G_GET_ENTITY_TOKEN") {
        let mut values = ["'map", "'map", "0"];
        values[rig.table.entity_text] = "'{|\"classname\" \"world spawn\"|\"message\" \"\"|}|";
        let next = "call  engine  G_GET_ENTITY_TOKEN  buffer  64\nshow\n".repeat(7);
        let orders = format!(
            "call  game  GAME_SPAWN_ENTITIES  {}\n{}",
            values.join("  "),
            acting("plugin", &next)
        );
        let tokens = ["{", "classname", "world spawn", "message", "", "}"];
        let wanted = tokens.map(|token| format!("plugin gets 1\nbuffer '{token}\n")).concat();
        assert_has(&rig.play(&orders), &[&format!("{wanted}plugin gets 0\n")]);
    }
}

#[test]
fn files_to_read() {
    for rig in lacking("G_FS_FOPEN_FILE") {
        rig.write("addons/rules.ini", "no rockets");
        let read = rig.table.read_mode;
        let orders = format!(
            "call  engine  G_FS_FOPEN_FILE  'addons/rules.ini  handle  {read}
            call  engine  G_FS_READ  buffer  7  *handle
            show
            call  engine  G_FS_FCLOSE_FILE  *handle
            call  engine  G_FS_FOPEN_FILE  'missing  handle  {read}
            call  engine  G_FS_FOPEN_FILE  '../orders  handle  {read}"
        );
        assert_has(
            &rig.play_as("plugin", &orders),
            &["gets 10\n", "buffer 'no rock\n", "gets -1\n", "gets -1\n"],
        );
    }
}

#[test]
fn files_to_write() {
    let rig = Rig::new(game("QUAKE2"));
    let write = |mode, text| {
        format!(
            "call  engine  G_FS_FOPEN_FILE  'dumps/a.txt  handle  {mode}
            call  engine  G_FS_WRITE  '{text}  3  *handle
            call  engine  G_FS_FCLOSE_FILE  *handle\n"
        )
    };
    let text = rig.play_as("plugin", &[write(2, "old"), write(2, "one"), write(3, "two")].concat());
    assert_has(&text, &["gets 0\n", "gets 0\n", "gets 3\n"]);
    assert_eq!(fs::read_to_string(rig.path("dumps/a.txt")).unwrap(), "onetwo");
}

#[test]
fn what_quake_2_lacks_besides() {
    let rig = Rig::new(game("QUAKE2"));
    let asking = "call  engine  G_GET_CONFIGSTRING  7
        call  engine  G_GET_USERINFO  0  buffer  64
        show
        call  engine  G_PRINT  '100%s|
        answer  engine  G_ADDCOMMANDSTRING  0
        call  engine  G_DROP_CLIENT  3
        call  engine  G_SEND_CONSOLE_COMMAND  0  'status|";
    // The first client's entity comes after the world's.
    let orders = format!(
        "write  game  GAMEVP_EDICTS  buffer
        write  game  GAMEV_EDICT_SIZE  100
        call  game  GAME_CLIENT_CONNECT  buffer+100  'name\\Major
        {}
        {}",
        acting("game", "call  engine  G_CONFIGSTRING  7  'The Edge"),
        acting("plugin", asking)
    );
    let text = rig.play(&orders);
    let wanted = "plugin gets 'The Edge
        plugin gets
        buffer 'name\\Major
        100%s
        plugin gets
        engine G_ADDCOMMANDSTRING 'kick 3|
        plugin gets
        engine G_ADDCOMMANDSTRING 'status|
        plugin gets";
    assert_lines(
        "QUAKE2",
        text.rsplit_once("begins\n").unwrap().1.split_once("ends").unwrap().0,
        wanted,
    );
}

#[test]
fn memory_for_the_first_wolfenstein_comes_from_the_proxy_and_for_its_port_from_the_engine() {
    let orders = "answer  engine  G_ALLOC  'hunk\ncall  engine  G_ALLOC  64";
    assert_eq!(Rig::new(game("RTCWSP")).play_as("game", orders), "game gets '\n");
    let port =
        Rig::named(game("RTCWSP"), "iowolfsp", &format!("qagame.sp.{}", crate::rig::PROCESSOR));
    assert_eq!(port.play_as("game", orders), "engine G_ALLOC 64\ngame gets 'hunk\n");
}
