//! QMM plugins around real games. `qmm/fixtures/c/probe.c` explains the rules that probes follow.

mod examples;
mod games;
mod hooks;
mod levels;
mod sandbox;

use q3_base::ByteSlice;
use q3_qmm_fixtures::{file_name, probe};
use q3_tests::{Arena, PlayerId, Setup, millis};

/// Lists these libraries in a `qmm2.json` that also has `keys`.
fn with_plugins(setup: Setup, libraries: &[Vec<u8>], keys: &str) -> Setup {
    let names: Vec<_> =
        (1..=libraries.len()).map(|number| file_name(&format!("p{number}"))).collect();
    let setup = setup.file("qmm2.json", format!(r#"{{ "plugins": {names:?}, {keys} }}"#));
    names.iter().zip(libraries).fold(setup, |setup, (name, library)| setup.file(name, library))
}

/// Starts `oa_dm1` with a probe called P.
fn probed(setup: Setup, rules: &str) -> Arena {
    with_plugins(setup, &[probe("4.3", "P", rules)], "").command("map oa_dm1").start()
}

/// Each way to run a real game. Debian's native one is built for this machine only.
fn real_games() -> impl Iterator<Item = Setup> {
    let games: [fn() -> Setup; _] = [
        Setup::qvm,
        || Setup::qvm().set("vm_game", 1),
        #[cfg(all(target_os = "linux", target_arch = "x86_64"))]
        Setup::native,
    ];
    games.into_iter().map(|game| game())
}

/// A restart is ignored in the frame in which the level started.
fn restart(arena: &mut Arena) {
    arena.run_for(millis(100));
    let before = arena.cvar("sv_serverid");
    arena.type_line("map_restart 0");
    assert_ne!(arena.cvar("sv_serverid"), before);
}

/// What P has printed since the last look.
fn probe_lines(arena: &Arena) -> Vec<String> {
    arena.log.take().lines().filter_map(|line| line.strip_prefix("P: ")).map(Into::into).collect()
}

fn heard(arena: &Arena, player: PlayerId, text: &str) -> bool {
    arena[player].view().commands().iter().any(|command| command.contains_str(text))
}

#[track_caller]
fn assert_has(text: impl AsRef<str>, part: &str) {
    assert!(text.as_ref().contains(part), "no {part:?} in:\n{}", text.as_ref());
}
