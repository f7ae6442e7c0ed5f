//! Native modules that crash or hang.

use std::path::PathBuf;
use std::process::ExitStatus;

use q3_qmm_fixtures::{file_name, library, probe};

use self::system::*;
use crate::harness::*;

/// A fault of `faulty.c`, how the process ends, and the words before the library's name.
type Case = (&'static str, i32, &'static str);

#[cfg(unix)]
mod system {
    use libc::{SIGABRT, SIGSEGV};

    pub const WITHOUT_DUMP: &[&str] = &["prlimit", "--core=0"];
    pub const CASES: &[super::Case] = &[
        ("write", SIGSEGV, "crashed with SIGSEGV in"),
        ("recurse", SIGSEGV, "crashed with SIGSEGV in"),
        ("libc", SIGSEGV, "called from"),
        ("abort", SIGABRT, "called from"),
    ];

    pub fn cause(status: super::ExitStatus) -> Option<i32> {
        std::os::unix::process::ExitStatusExt::signal(&status)
    }

    pub fn terminate(server: &super::Running) {
        crate::signals::send(server.child.id(), nix::sys::signal::SIGTERM);
    }
}

#[cfg(windows)]
mod system {
    use windows_sys::Win32::Foundation::EXCEPTION_ACCESS_VIOLATION;
    use windows_sys::Win32::System::Console::CTRL_BREAK_EVENT;

    pub const WITHOUT_DUMP: &[&str] = &[];
    /// There is no stack overflow, since Wine 8 keeps no stack for its handler.
    pub const CASES: &[super::Case] =
        &[("write", EXCEPTION_ACCESS_VIOLATION, "crashed with an access violation in")];

    pub fn cause(status: super::ExitStatus) -> Option<i32> {
        status.code()
    }

    pub fn terminate(server: &super::Running) {
        crate::windows::events::send(&server.child, CTRL_BREAK_EVENT);
    }
}

fn start_faulty_game(home: &Home, fault: &str) -> (Running, PathBuf) {
    let game = home.add_native_game(&file_name("qagame"), &library("faulty"));
    (Running::start(home.command(WITHOUT_DUMP, NATIVE_GAME).env("FAULT", fault)), game)
}

#[track_caller]
fn assert_blames(mut server: Running, (_, ending, words): Case, library: PathBuf) {
    server.expect(&format!("ERROR: {words} {} at offset 0x", library.display()));
    assert_eq!(cause(server.finish()), Some(ending));
}

#[test]
fn a_crash_names_the_library() {
    let home = Home::new();
    for &case in CASES {
        let (server, game) = start_faulty_game(&home, case.0);
        assert_blames(server, case, game);
    }
}

/// Compiled code has no unwind tables, which Windows needs on its way to a handler.
#[test]
fn a_crash_in_a_call_from_compiled_code_names_the_plugin() {
    let home = Home::new().with_plugin(&probe("4.3", "P", "sys: poke 8 1"));
    let server = Running::start(&mut home.command(WITHOUT_DUMP, MAP));
    assert_blames(server, CASES[0], home.file(&file_name("plugin")));
}

#[test]
fn a_stuck_module_does_not_defeat_a_request_to_stop() {
    let home = Home::new();
    let (mut server, _) = start_faulty_game(&home, "hang");
    server.expect("hanging");
    terminate(&server);
    assert_holds(server.exits_with(1), "it is stuck");
}

#[test]
fn the_report_is_in_the_log_file_and_survives_a_restart() {
    let home = Home::new();
    home.add_native_game(&file_name("qagame"), &library("faulty"));
    let mut command = home.command(WITHOUT_DUMP, &format!("+set logfile 1 {NATIVE_GAME}"));
    Running::start(command.env("FAULT", "write")).finish();
    let news = home.start("+set logfile 1 +set fs_game native").expect("The last run failed");
    let kept = std::fs::read_to_string(news.split_once("Its log is ").unwrap().1).unwrap();
    assert_holds(&kept, CASES[0].2);
}
