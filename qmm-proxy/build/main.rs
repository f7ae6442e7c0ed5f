//! Checks the games' tables, lists them for the library, and compiles their thunks with the C shim.

#[allow(dead_code, unfulfilled_lint_expectations, reason = "the library uses the rest")]
#[path = "../src/table/mod.rs"]
mod table;
mod thunks;

use std::path::PathBuf;
use std::{env, fs};

fn main() {
    for watched in ["games", "src/shim.c"] {
        println!("cargo::rerun-if-changed={watched}");
    }
    let variable = |name: &str| env::var(name).unwrap_or_else(|_| panic!("cargo sets {name}"));
    let folder = PathBuf::from(variable("CARGO_MANIFEST_DIR")).join("games");
    let files = table::read_folder(&folder);
    let tables = table::read_tables(&files).unwrap_or_else(|error| panic!("{error}"));

    let out = PathBuf::from(variable("OUT_DIR"));
    let write = |name, text: String| fs::write(out.join(name), text).expect("OUT_DIR is writable");
    let entry = |(path, _): &(String, _)| format!("(\"\", include_str!({path:?})), ");
    let list: String = files.iter().map(entry).collect();
    write("games.rs", format!("[{list}]"));
    let pointer_size = if variable("CARGO_CFG_TARGET_POINTER_WIDTH") == "32" { 4 } else { 8 };
    write("thunks.h", thunks::source(&tables, pointer_size));
    cc::Build::new()
        .file("src/shim.c")
        .include(&out)
        .flag("-fvisibility=hidden")
        .warnings_into_errors(true)
        .compile("q3proxy_shim");

    if variable("CARGO_CFG_TARGET_OS") == "linux" {
        // `place.rs` says why the library stays loaded. Each mod's copy must call only itself.
        println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete,-z,defs,-Bsymbolic");
    }
}
