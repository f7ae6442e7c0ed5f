//! The game module in `tests/oracle` asks q3ded and ioq3ded the same questions.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use q3_testkit::IOQ3DED;

use crate::namespace::Q3DED;

const SOURCE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/oracle");

static MODULE: LazyLock<PathBuf> = LazyLock::new(|| {
    let module =
        Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("oracle-{}.so", std::process::id()));
    let sources = ["main.c", "map.c", "world.c", "files.c", "bots.c"];
    let flags = ["-O1", "-shared", "-fPIC", "-fvisibility=hidden", "-ffp-contract=off"];
    output_of(
        Command::new("cc")
            .current_dir(SOURCE)
            .args(flags)
            .args(sources)
            .args(["-lm", "-o"])
            .arg(&module),
    );
    module
});

fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    // compare.py exits with 1 when answers differ, and says nothing on its error stream.
    assert!(
        output.status.success() || output.stderr.is_empty(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8_lossy(&output.stdout).into()
}

/// How many questions of each kind were asked, and how many answers differ by more than 0.001.
struct Comparison {
    kinds: BTreeMap<String, (usize, usize)>,
    report: String,
}

fn compare(suite: &str, map: &str, count: usize) -> Comparison {
    let folder = tempfile::tempdir().unwrap();
    let answers = [("theirs", IOQ3DED), ("ours", Q3DED)].map(|(name, server)| {
        let answers = folder.path().join(name);
        let mut run = Command::new(format!("{SOURCE}/run.sh"));
        output_of(
            run.arg(&*MODULE)
                .args([server, suite, map])
                .arg(&answers)
                .args(["1", &count.to_string()]),
        );
        answers
    });
    let report =
        output_of(Command::new("python3").arg(format!("{SOURCE}/compare.py")).args(answers));
    let rows = report.lines().skip(1).take_while(|line| !line.starts_with("TOTAL")).map(|line| {
        let columns: Vec<_> = line.split_whitespace().collect();
        (columns[0].to_owned(), (columns[1].parse().unwrap(), columns[4].parse().unwrap()))
    });
    Comparison { kinds: rows.collect(), report }
}

/// Debian builds with fast-math, so about one answer in 500 that depends on rounding differs.
fn assert_only_rounding_differs(
    Comparison { kinds, report }: Comparison,
    is_rounded: impl Fn(&str) -> bool,
) {
    let (asked, differing) =
        kinds.values().fold((0, 0), |sum, kind| (sum.0 + kind.0, sum.1 + kind.1));
    assert!(asked > 2000 && differing * 100 < asked, "{report}");
    assert!(
        kinds.iter().all(|(kind, (_, differing))| *differing == 0 || is_rounded(kind)),
        "{report}"
    );
}

#[test]
fn the_world_answers_differ_only_by_rounding() {
    for map in ["oa_dm5", "oa_dm1", "wrackdm17"] {
        assert_only_rounding_differs(compare("world", map, 2000), |kind| {
            kind.starts_with("trace") || kind.starts_with("capsule")
        });
    }
}

#[test]
fn the_bot_answers_differ_only_by_rounding() {
    for map in ["oa_dm1", "wrackdm17"] {
        assert_only_rounding_differs(compare("bots", map, 500), |kind| {
            kind.starts_with("aas") || kind.starts_with("move")
        });
    }
}

#[test]
fn the_file_cvar_and_console_answers_are_the_same() {
    assert_only_rounding_differs(compare("files", "oa_dm1", 2000), |_| false);
}
