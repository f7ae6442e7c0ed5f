//! The game module in `tests/oracle` asks q3ded and ioq3ded the same questions.

mod rounding;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use q3_testkit::IOQ3DED;

use self::rounding::{Likeness, likeness};
use crate::namespace::Q3DED;

const SOURCE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/oracle");

static MODULE: LazyLock<PathBuf> = LazyLock::new(|| {
    let module =
        Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("oracle-{}.so", std::process::id()));
    let sources = ["main.c", "map.c", "world.c", "files.c", "bots.c"];
    let flags = ["-O1", "-shared", "-fPIC", "-fvisibility=hidden", "-ffp-contract=off"];
    succeed(
        Command::new("cc")
            .current_dir(SOURCE)
            .args(flags)
            .args(sources)
            .args(["-lm", "-o"])
            .arg(&module),
    );
    module
});

fn succeed(command: &mut Command) {
    let output = command.output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?} ended with {}: {errors}", output.status);
}

/// One line for each question.
fn answers(server: &str, suite: &str, map: &str, count: usize) -> String {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("answers");
    let mut run = Command::new(format!("{SOURCE}/run.sh"));
    succeed(
        run.arg(&*MODULE).args([server, suite, map]).arg(&file).args(["1", &count.to_string()]),
    );
    std::fs::read_to_string(file).unwrap()
}

/// Every answer must be the same, or differ in a way that fast-math explains, and few may do so.
fn compare(suite: &str, map: &str, count: usize) {
    let [ours, theirs] = [Q3DED, IOQ3DED].map(|server| answers(server, suite, map, count));
    let verdicts: Vec<Likeness> = (ours.lines().zip(theirs.lines()))
        .map(|(ours, theirs)| {
            likeness(ours, theirs)
                .unwrap_or_else(|| panic!("{map}\nours   {ours}\ntheirs {theirs}"))
        })
        .collect();
    let asked = verdicts.len();
    assert_eq!([ours, theirs].map(|answers| answers.lines().count()), [asked; 2], "{map}");
    let [rounded, ties] = [Likeness::Rounded, Likeness::Tie]
        .map(|likeness| verdicts.iter().filter(|&&it| it == likeness).count());
    assert!(
        asked > 2000 && (rounded + ties) * 200 < asked && ties * 2000 < asked,
        "{map}: of {asked} answers, {rounded} are rounded and {ties} are ties"
    );
}

#[test]
fn the_world_answers_differ_only_by_rounding() {
    for map in ["oa_dm5", "oa_dm1", "wrackdm17"] {
        compare("world", map, 2000);
    }
}

#[test]
fn the_bot_answers_differ_only_by_rounding() {
    for map in ["oa_dm1", "wrackdm17"] {
        compare("bots", map, 500);
    }
}

#[test]
fn the_file_cvar_and_console_answers_are_the_same() {
    compare("files", "oa_dm1", 2000);
}
