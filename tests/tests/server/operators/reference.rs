//! Keeps the generated pages current. With `UPDATE_DOCS=1` these tests rewrite them.

use std::path::{Path, PathBuf};

use q3_cvar_codegen::Catalog;

use super::*;

const COMMANDS_INTRODUCTION: &str = "# Commands

This page is generated from the command tables in the code: edit those instead.

Commands work at the console, in configs, through rcon and after `+` on the command line, in any
case. A setting's name shows it, and its name and a value change it. Any other word goes to the game,
which has `addbot`, `addip`, `forceteam` and whatever a mod adds.
[Compatibility](compatibility.md#commands-that-are-left-out) lists the commands that are left out.

| Command | What it does |
|---|---|
";

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

#[track_caller]
fn assert_current(path: &str, text: &str) {
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(in_repository(path), text).unwrap();
    }
    let page = fs::read_to_string(in_repository(path)).unwrap().replace("\r\n", "\n");
    assert!(page == text, "{path} is out of date; run this test with UPDATE_DOCS=1");
}

#[test]
fn the_settings_page_and_the_schema_are_current() {
    let tables = [
        "server/src/settings",
        "bans/src/settings.toml",
        "demos/src/settings.toml",
        "tv/src/settings.toml",
        "sight/src/settings.toml",
        "admin/src/settings.toml",
        "q3ded/src/settings",
    ];
    let catalog = Catalog::load(tables.map(in_repository)).unwrap();
    assert_current("docs/settings.md", &catalog.markdown());
    assert_current("docs/settings.schema.json", &catalog.json_schema());
}

#[test]
fn the_commands_page_is_current() {
    let mut arena = setup().start();
    let list = arena.console("cmdlist");
    let rows = list.lines().filter(|line| !line.ends_with(" commands")).map(|name| {
        let help = arena.console(&format!("help {name}")).replace('|', "\\|");
        let (usage, meaning) = help.trim_end().split_once('\n').unwrap();
        format!("| `{usage}` | {meaning} |\n")
    });
    assert_current(
        "docs/commands.md",
        &(COMMANDS_INTRODUCTION.to_owned() + &rows.collect::<String>()),
    );
}
