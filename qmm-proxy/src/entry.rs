//! The library's three exports, and what the shim calls once they are entered.

use std::cell::Cell;
use std::ffi::c_int;
use std::io::Write;
use std::panic::PanicHookInfo;
use std::ptr;
use std::sync::Once;
use std::sync::atomic::{AtomicPtr, Ordering};

use q3_qmm::Args;

use crate::bridge::local_time;
use crate::connection::{Connection, DROP_LEVEL, Link, prepare_syscall_error};
use crate::detect::{Entry, detect};
use crate::games::Game;
use crate::place::{Place, stay_loaded};
use crate::session::session;
use crate::shim;
use crate::structs::Structs;

/// `GAME_INIT` in every `dllEntry` game.
const INIT: c_int = 0;

/// The latest connection, or null. Each is leaked, since a game's other threads may be using it.
static CONNECTION: AtomicPtr<Connection> = AtomicPtr::new(ptr::null_mut());

thread_local! {
    /// The engine's `syscall`, and why its game is not known. That cannot be called until `GAME_INIT`.
    static REFUSAL: Cell<Option<(isize, &'static str)>> = const { Cell::new(None) };
    /// Whether this thread has made a game call, and so can be given an error.
    static IS_ENGINE: Cell<bool> = const { Cell::new(false) };
}

/// A library exports only what Rust defines, so each of these jumps to its function in `shim.c`. A
/// jump leaves no Rust frame for the engine's errors to cross.
macro_rules! exports {
    ($($name:ident => $target:ident,)*) => {$(
        #[unsafe(naked)]
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name() {
            #[cfg(target_arch = "aarch64")]
            std::arch::naked_asm!("b {}", sym shim::$target);
            #[cfg(not(target_arch = "aarch64"))]
            std::arch::naked_asm!("jmp {}", sym shim::$target);
        }
    )*};
}

exports! {
    dllEntry => q3proxy_dll_entry,
    vmMain => q3proxy_vm_main,
    GetGameAPI => q3proxy_get_game_api,
}

fn connection() -> Option<&'static Connection> {
    // SAFETY: the pointer is null or a leaked box.
    unsafe { CONNECTION.load(Ordering::Acquire).as_ref() }
}

/// Finds out which game this is, or says why that cannot be told.
fn connect(entry: Entry, link: impl FnOnce(&Game) -> Link) -> Result<&'static Connection, String> {
    static FIRST: Once = Once::new();
    FIRST.call_once(|| std::panic::set_hook(Box::new(raise_panic)));
    session().end();
    let (last, place) = (connection(), Place::find());
    CONNECTION.store(ptr::null_mut(), Ordering::Release);
    let folders = place.folders(&place.likely_mod());
    let game = match session().qmm.read_config(folders.clone(), place.flags.clone()) {
        Ok(config) => detect(&place, entry, config.chosen_game()).map_err(|problem| {
            config.problems().chain([problem.as_str()]).collect::<Vec<_>>().join("\n")
        }),
        Err(error) => Err(error.to_string()),
    };
    let game = Game::at(game.inspect_err(|it| folders.log_fatal(local_time(), it.as_bytes()))?);
    if !place.is_copy(game.table) {
        stay_loaded();
    }
    let new = Connection { game, place, link: link(game) };
    let connection =
        last.filter(|last| last.is_like(&new)).unwrap_or_else(|| Box::leak(new.into()));
    CONNECTION.store(ptr::from_ref(connection).cast_mut(), Ordering::Release);
    Ok(connection)
}

#[unsafe(no_mangle)]
extern "C" fn q3proxy_connect(syscall: isize) {
    let problem = connect(Entry::DllEntry, |_| Link::Syscall(syscall)).err();
    REFUSAL.set(problem.map(|problem| (syscall, &*format!("QMM: {problem}").leak())));
}

/// Gives the struct for the engine, or null if the game is not known.
#[unsafe(no_mangle)]
extern "C" fn q3proxy_connect_structs(imports: isize) -> isize {
    if imports == 0 {
        return 0;
    }
    // SAFETY: the engine has passed its struct, and the operator's set-up says which engine it is.
    match connect(Entry::GetGameApi, |game| Link::Structs(unsafe { Structs::new(game, imports) })) {
        Ok(Connection { game, link: Link::Structs(structs), .. }) => {
            structs.reset(game);
            structs.for_engine()
        }
        outcome => {
            // The struct's layout is not known, so neither is the engine's way to print.
            let _ = writeln!(std::io::stderr(), "QMM: {}", outcome.err().unwrap_or_default());
            0
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn q3proxy_game_call(number: c_int, args: &Args, has_failed: &mut c_int) -> isize {
    IS_ENGINE.set(true);
    if let Some(connection) = connection() {
        // SAFETY: the arguments are the engine's.
        let outcome = unsafe { session().call(connection, number, args) };
        *has_failed = outcome.is_err().into();
        return outcome.unwrap_or(0);
    }
    if let Some((syscall, problem)) = REFUSAL.get().filter(|_| number == INIT) {
        prepare_syscall_error(syscall, problem.as_bytes());
        *has_failed = 1;
    }
    0
}

/// A syscall that the game makes while it loads or unloads, or from a thread of its own.
#[unsafe(no_mangle)]
extern "C" fn q3proxy_unhooked(number: c_int, args: &Args) -> isize {
    // SAFETY: the arguments are a native game's, which is trusted.
    connection().map_or(0, |connection| unsafe { connection.call(number, args) })
}

/// Turns a panic into the engine's error, which ends the level and never returns. Catching it
/// instead would need unwinding, which a release does not have.
fn raise_panic(panic: &PanicHookInfo<'_>) {
    let problem = format!("QMM has a bug; please report it: {panic}");
    let _ = writeln!(std::io::stderr(), "{problem}");
    let Some(connection) = connection().filter(|_| IS_ENGINE.get()) else { return };
    let place = &connection.place;
    place.folders(&place.likely_mod()).log_fatal(local_time(), problem.as_bytes());
    session().forget_level();
    connection.prepare_error(DROP_LEVEL, problem.as_bytes());
    // SAFETY: the error is ready. Nothing that the jump skips is used again.
    unsafe { shim::q3proxy_raise(ptr::null_mut()) };
}

/// A program under qemu cannot start another for AArch64.
#[cfg(all(test, not(target_arch = "aarch64")))]
mod tests {
    use std::process::{Command, exit};

    use q3_base::ByteSlice;
    use q3_qmm::words::{address, text_at};

    use super::*;

    /// An engine's `syscall`. Its error never returns.
    extern "C" fn engine(number: isize, text: isize) {
        // SAFETY: the only call that it gets takes a C string.
        println!("syscall {number}: {}", unsafe { text_at(text) }.as_bstr());
        exit(7);
    }

    /// The panic hook is the whole process's, so the test runs itself again as the engine.
    #[test]
    fn a_panic_becomes_the_engines_error() {
        if let Some(library) = std::env::var_os("PANICKING_LIBRARY") {
            let place = Place { library: library.into(), ..Place::default() };
            let link = Link::Syscall(address(engine as *const ()));
            let connection = Box::new(Connection { game: Game::at(0), place, link });
            CONNECTION.store(Box::leak(connection), Ordering::Release);
            std::panic::set_hook(Box::new(raise_panic));
            q3proxy_game_call(8, &Args::default(), &mut 0);
            panic!("on purpose");
        }
        let folder = tempfile::tempdir().unwrap();
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args(["--nocapture", "a_panic_becomes"]);
        let output = command.env("PANICKING_LIBRARY", folder.path().join("game")).output().unwrap();
        assert_eq!(output.status.code(), Some(7));
        assert!(output.stdout.contains_str("syscall 1: QMM has a bug"), "{output:?}");
        let log = std::fs::read_to_string(folder.path().join("qmm2.log")).unwrap();
        assert!(log.contains("[Fatal] (QMM) on purpose"), "{log}");
    }
}
