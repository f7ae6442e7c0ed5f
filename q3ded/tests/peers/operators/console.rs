//! One script, run by q3ded and by Debian's ioq3ded.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use q3_testkit::IOQ3DED;
use tempfile::TempDir;

use crate::harness::assert_holds;
use crate::namespace::{Namespace, Q3DED};

const COMPATIBILITY: &str = include_str!("../../../../docs/compatibility.md");
/// The parts of the script that have tests of their own, or only get from one state to the next.
const SPECIAL: [&str; 7] =
    ["loading", "sectors", "serverinfo", "systeminfo", "cmdlist", "cvarlist", "end"];

/// The lines of each part of the script.
type Parts = BTreeMap<String, Vec<String>>;

static OURS: LazyLock<Parts> = LazyLock::new(|| parts(Q3DED));
static THEIRS: LazyLock<Parts> = LazyLock::new(|| parts(IOQ3DED));

fn home() -> TempDir {
    let home = tempfile::tempdir().unwrap();
    fs::create_dir_all(home.path().join(".openarena/baseoa")).unwrap();
    home
}

fn run(program: &str, home: &Path, script: &str) -> String {
    fs::write(home.join(".openarena/baseoa/script.cfg"), script).unwrap();
    Namespace::new().server(program, home, "+exec script.cfg").exits_with(0).to_owned()
}

fn parts(program: &str) -> Parts {
    let home = home();
    fs::write(home.path().join(".openarena/baseoa/inner.cfg"), "echo inside\n").unwrap();
    let output = run(program, home.path(), include_str!("script.cfg"));
    let without_place = |line: &str| -> String {
        let refusal = line.strip_prefix("WARNING: script.cfg:").and_then(|it| it.split_once(": "));
        refusal.map_or(line, |(_, text)| text).into()
    };
    let parts = output.split("\n== ").skip(1).map(|part| {
        // A busy machine can stall either server.
        let mut lines =
            part.split('\n').filter(|line| !line.starts_with("Hitch")).map(without_place);
        (lines.next().unwrap(), lines.collect())
    });
    parts.collect()
}

#[test]
fn commands_print_the_same() {
    assert!(OURS.keys().eq(THEIRS.keys()) && OURS.len() == 14, "{:?}", OURS.keys());
    let mut differences = String::new();
    for (name, theirs) in THEIRS.iter().filter(|(name, _)| !SPECIAL.contains(&name.as_str())) {
        let ours = &OURS[name];
        if ours != theirs {
            let only = |a: &[String], b: &[String]| -> Vec<_> {
                a.iter().filter(|line| !b.contains(line)).cloned().collect()
            };
            let (ours, theirs) = (only(ours, theirs), only(theirs, ours));
            differences +=
                &format!("{name} differs. Only ours: {ours:#?}, only theirs: {theirs:#?}\n");
        }
    }
    assert!(differences.is_empty(), "{differences}");
}

#[test]
fn the_sectors_hold_the_same_in_another_order() {
    let [ours, theirs] = [&OURS, &THEIRS].map(|parts| {
        let counts = parts["sectors"].iter().filter_map(|line| line.split(' ').nth(2));
        let mut counts: Vec<_> = counts.filter(|count| *count != "0").collect();
        counts.sort();
        counts
    });
    assert!(ours == theirs && ours.len() > 10, "{ours:?} {theirs:?}");
}

#[test]
fn the_info_strings_differ_only_in_the_listed_keys() {
    let cases = [("serverinfo", &["protocol", "version"][..]), ("systeminfo", &["sv_serverid"])];
    for (part, expected) in cases {
        let [ours, theirs] = [&OURS, &THEIRS].map(|it| it[part].iter().collect::<BTreeSet<_>>());
        let keys = ours.symmetric_difference(&theirs).filter_map(|line| line.split(' ').next());
        assert!(ours.len() > 8);
        let keys = keys.filter(|key| *key != "g_timestamp");
        assert_eq!(Vec::from_iter(BTreeSet::from_iter(keys)), expected);
    }
}

#[test]
fn each_of_its_commands_is_here_or_is_listed_as_left_out() {
    let names = THEIRS["cmdlist"].iter().filter(|line| !line.contains(' '));
    assert!(names.clone().count() > 50);
    for name in names.filter(|name| !OURS["cmdlist"].contains(name)) {
        assert_holds(COMPATIBILITY, &format!("`{name}`"));
    }
}

/// The value of each cvar in a `cvarlist`, by its name in lower case.
fn cvars(parts: &Parts) -> BTreeMap<String, &str> {
    let rows = parts["cvarlist"].iter().filter_map(|line| line.get(10..)?.split_once(" \""));
    rows.map(|(name, value)| (name.to_lowercase(), value)).collect()
}

#[test]
fn each_of_its_cvars_has_the_same_value_or_is_accepted_quietly() {
    let (ours, theirs) = (cvars(&OURS), cvars(&THEIRS));
    assert!(theirs.len() > 200);
    // The last is a master that ioquake3 has renamed since Debian's version.
    let may_differ = ["fs_homepath", "g_timestamp", "sv_serverid", "version", "sv_master2"];
    for (name, value) in ours.iter().filter(|(name, _)| !may_differ.contains(&name.as_str())) {
        assert_eq!(theirs.get(name).unwrap_or(value), value, "{name}");
    }

    let absent: Vec<_> = theirs.keys().filter(|name| !ours.contains_key(*name)).collect();
    let script: String = absent.iter().map(|name| format!("help {name}\n")).collect();
    let output = run(Q3DED, home().path(), &(script + "quit\n"));
    let unknown: Vec<_> =
        absent.iter().filter(|name| !output.contains(&format!("{name} is accepted"))).collect();
    assert!(unknown.is_empty(), "{unknown:?}");
}

#[test]
fn each_server_reads_the_settings_and_bans_that_the_other_saved() {
    for (writer, reader) in [(Q3DED, IOQ3DED), (IOQ3DED, Q3DED)] {
        let home = home();
        let changes = "map oa_dm1; sv_hostname \"Ours // all\"; g_friendlyFire 1; seta note \"a b\"\n\
            banaddr 10.0.0.0/8; exceptaddr 10.1.2.3; wait 5; quit\n";
        run(writer, home.path(), changes);
        let output = run(
            reader,
            home.path(),
            "map oa_dm1; sv_hostname; g_friendlyFire; note; rehashbans; listbans; quit\n",
        );
        for line in [
            "\"sv_hostname\" is:\"Ours // all^7\"",
            "\"g_friendlyFire\" is:\"1^7\"",
            "\"note\" is:\"a b^7\"",
            "Ban #1: 10.0.0.0/8\nExcept #1: 10.1.2.3/32\n",
        ] {
            assert_holds(&output, line);
        }
        assert!(reader == IOQ3DED || !output.contains("WARNING"), "{output}");
    }
}
