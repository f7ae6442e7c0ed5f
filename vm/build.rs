//! Compiles the C shim for native modules and, for the tests, some such modules.

use std::env;
use std::path::Path;

const SHIM: &str = "src/native/shim.c";
const TEST_GAME: &str = "tests/vm/game.c";

fn main() {
    println!("cargo::rerun-if-changed={SHIM}");
    cc::Build::new().file(SHIM).compile("q3vm_shim");
    if cfg!(feature = "testing") {
        build_test_games();
    }
}

/// A test cannot do this itself: under Wine or qemu it has no compiler for its target.
fn build_test_games() {
    println!("cargo::rerun-if-changed={TEST_GAME}");
    let folder = env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    let is_windows = env::var_os("CARGO_CFG_WINDOWS").is_some();
    let compiler = cc::Build::new().opt_level(0).debug(false).get_compiler();
    // Windows binds every symbol when it links, and has no libraries that stay loaded.
    let only_on_unix: &[&str] = if is_windows { &[] } else { &["unbound", "resident"] };
    for &variant in ["game", "no_entry", "other_engine"].iter().chain(only_on_unix) {
        let output = Path::new(&folder).join(variant);
        let status = (compiler.to_command())
            .args(["-shared", "-fno-asynchronous-unwind-tables", TEST_GAME])
            .arg(format!("-D{}", variant.to_uppercase()))
            .args((variant == "resident").then_some("-Wl,-z,nodelete"))
            .arg("-o")
            .arg(output.with_extension(if is_windows { "dll" } else { "so" }))
            .status();
        assert!(status.is_ok_and(|status| status.success()), "cannot compile {TEST_GAME}");
    }
}
