//! Faults in settings files, and the rendered documents. The tests of `q3-cvar` run the Rust.

use std::fs;

use q3_cvar_codegen::Catalog;
use serde_json::{Value, json};

const HEADER: &str = "title = 'T'\nprefixes = ['sv_']\n";
const WORDS: &str = "label = 'L'\nhelp = 'H'\n";

fn fault(files: &[(&str, &str)]) -> String {
    let folder = tempfile::tempdir().unwrap();
    let paths = files.iter().map(|(name, text)| {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        path
    });
    Catalog::load(paths).unwrap_err().to_string()
}

fn examples() -> Catalog {
    Catalog::load(["../example/server.toml", "../example/host"]).unwrap()
}

#[test]
fn a_bad_declaration_names_its_file_setting_and_cause() {
    for (keys, cause) in [
        ("default = 5\nrange = [6, 9]", "the default 5 is outside the range"),
        ("default = 5\nrange = [1, 2, 9]", "a range is"),
        ("default = 'a'\nrange = [1, 9]", "give a number"),
        ("default = 3\nchoices = { A = 1 }", "the default is not the value of a choice"),
        ("default = 1\nflags = 'lached'", "unknown flag `lached`"),
        ("default = 1\nflags = 'secret serverinfo'", "a secret cannot be in an info string"),
        ("default = 1\nui = 'dial'", "unknown UI hint `dial`"),
        ("default = 1\nrnage = [1]", "unknown field `rnage`"),
        ("", "missing field `default`"),
    ] {
        let message = fault(&[("a.toml", &format!("{HEADER}[sv_x]\n{WORDS}{keys}"))]);
        assert!(message.contains(&format!("a.toml: sv_x: {cause}")), "{message}");
    }
}

#[test]
fn names_and_prefixes_have_one_owner() {
    let file = |name: &str| format!("{HEADER}[{name}]\n{WORDS}default = 1");
    let stale = format!("{HEADER}legacy = ['gone']");
    for (message, cause) in [
        (fault(&[("a.toml", &file("net_x"))]), "net_x lacks this file's prefix"),
        (fault(&[("a.toml", &stale)]), "gone is listed under `legacy` but not declared"),
        (fault(&[("a.toml", &file("sv_x")), ("b.toml", &file("sv_X"))]), "sv_X is already in"),
        (fault(&[("a/s.toml", HEADER), ("b/s.toml", HEADER)]), "the prefix sv_ belongs to"),
    ] {
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn the_page_has_a_row_for_each_setting() {
    let page = examples().markdown();
    let row = "| `sv_maxclients` | `8` | a whole number from 1 to 64 | serverinfo, latched | \
               **Player slots.** How many players can join. |";
    assert!(page.lines().any(|line| line == row), "{page}");
    assert!(page.contains("## Accepted with no effect\n\n`sv_punkbuster`, `com_hunkMegs`."));
    assert!(page.contains("| latched |") && !page.contains("| no_restart |"));
}

#[test]
fn the_schema_has_types_limits_and_choices() {
    let schema: Value = serde_json::from_str(&examples().json_schema()).unwrap();
    for (pointer, expected) in [
        ("sv_fps/maximum", json!(125)),
        ("sv_fps/x-ui", json!("slider")),
        ("timescale/minimum", json!(0.01)),
        ("sv_floodProtect/default", json!(true)),
        ("vm_game/oneOf/1", json!({ "const": 1, "title": "Interpreter" })),
        ("sv_serverid/readOnly", json!(true)),
        ("rconPassword/writeOnly", json!(true)),
    ] {
        assert_eq!(schema.pointer(&format!("/properties/{pointer}")), Some(&expected), "{pointer}");
    }
}
