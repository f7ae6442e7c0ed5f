//! Native modules that crash or hang.

use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use nix::sys::signal::Signal::{SIGABRT, SIGSEGV, SIGTERM};

use crate::harness::*;

fn home_with_faulty_game() -> Home {
    let home = Home::new();
    std::fs::create_dir(home.path().join("faulty")).unwrap();
    let mut compiler = Command::new(cargo_tool("LINKER").unwrap_or("cc".into()));
    compiler.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/process/faulty_game.c"));
    compiler.args(["-shared", "-fPIC", "-o"]).arg(home.path().join("faulty/qagame.so"));
    assert!(compiler.status().unwrap().success());
    home
}

fn start(home: &Home, fault: &str) -> Running {
    let commands = format!("+set fs_game faulty +set vm_game 0 {MAP}");
    Running::start(home.command(&["prlimit", "--core=0"], &commands).env("FAULT", fault))
}

#[test]
fn a_crash_names_the_library() {
    let home = home_with_faulty_game();
    let library = home.path().join("faulty/qagame.so");
    let cases = [
        ("write", SIGSEGV, "crashed with SIGSEGV in"),
        ("recurse", SIGSEGV, "crashed with SIGSEGV in"),
        ("libc", SIGSEGV, "called from"),
        ("abort", SIGABRT, "called from"),
    ];
    for (fault, signal, words) in cases {
        let mut server = start(&home, fault);
        server.expect(&format!("ERROR: {words} {} at offset 0x", library.display()));
        assert_eq!(server.finish().signal(), Some(signal as i32));
    }
}

#[test]
fn a_stuck_module_does_not_defeat_sigterm() {
    let home = home_with_faulty_game();
    let mut server = start(&home, "hang");
    server.expect("hanging");
    crate::signals::send(server.child.id(), SIGTERM);
    assert_holds(server.exits_with(1), "it is stuck");
}
