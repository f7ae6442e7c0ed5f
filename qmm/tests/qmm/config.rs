//! `qmm2.json`, the flags, and the choice of game.

use q3_qmm::{GameFile, is_proxy};
use q3_qmm_fixtures::{file_name, library, probe};
use q3_vm::Backend;

use crate::rig::{Rig, assert_has};

fn with_config(text: impl AsRef<[u8]>) -> Rig {
    let rig = Rig::new(Backend::Jit);
    rig.write("home/mod/qmm2.json", text);
    rig
}

/// The config that a level queues, and what it complains of.
fn start(mut rig: Rig) -> (String, String) {
    rig.start().unwrap();
    (rig.engine.commands.concat(), rig.probe_lines().join("\n"))
}

fn runs(name: &str) -> (String, String) {
    (format!("2 exec \"{name}\"\n"), String::new())
}

#[test]
fn without_a_config_there_is_nothing_to_do_and_nothing_is_created() {
    let rig = Rig::new(Backend::Jit);
    assert!(rig.config().unwrap().is_none());
    assert_eq!(std::fs::read_dir(rig.path("home/mod")).unwrap().count(), 0);
}

#[test]
fn the_home_paths_config_wins_over_the_base_paths() {
    let [only_base, both] = [Rig::new(Backend::Jit), with_config(r#"{"execcfg": "home"}"#)];
    for (rig, winner) in [(only_base, "base"), (both, "home")] {
        rig.write("base/mod/qmm2.json", r#"{"execcfg": "base"}"#);
        assert_eq!(start(rig), runs(winner));
    }
}

#[test]
fn a_config_is_read_as_editors_save_it() {
    let text = "// ours\n{ /* é */\n\"execcfg\": \"é.cfg\", \"loglevel\": \"\", \"qvmverifydata\": false,\n}\n";
    let utf16 = [0xfeff].into_iter().chain(text.encode_utf16()).flat_map(u16::to_le_bytes);
    let spellings = [
        text.into(),
        format!("\u{feff}{text}"),
        text.replace('\n', "\r\n"),
        text.replace('\n', "\r"),
    ];
    for file in spellings.map(String::into_bytes).into_iter().chain([utf16.collect()]) {
        assert_eq!(start(with_config(file)), runs("é.cfg"));
    }
    assert_eq!(start(with_config("")), runs("qmmexec.cfg"));
    assert_eq!(start(with_config(r#"{"execcfg": ""}"#)), Default::default());
    assert_eq!(start(with_config(include_str!("../../../baseq3/qmm2.json"))), runs("qmmexec.cfg"));
}

#[test]
fn a_mistake_is_named_and_the_level_starts_with_defaults() {
    for (text, complaint) in [
        (&b"{\n\"plugins\": [\n\"a.so\"\n\"b.so\"]}"[..], "qmm2.json: Expected comma on line 3"),
        (b"{\n\n\"plugins\": [\"a.so]}", "on line 3"),
        (b"[]", "it must hold one object"),
        (&[b'['; 9000], "nesting depth"),
        (&vec![b' '; 2 << 20], "it is larger than 1048576 bytes"),
        (br#"{"plugins": "a.so"}"#, r#""plugins" is "a.so", but must be a list"#),
        (br#"{"Plugins": []}"#, r#"write it as "plugins""#),
        (br#"{"plugin": ["a.so"]}"#, r#""plugin" is ignored; write it as "plugins""#),
        (br#"{"plugins": [], "pluigns": []}"#, r#"write it as "plugins""#),
        (br#"{"addons": ["a.so"]}"#, r#"write it as "plugins""#),
        (br#"{"qmm": {"plugins": ["a.dll"]}}"#, r#"write it as "plugins""#),
        (br#"{"log_level": "debug"}"#, r#"write it as "loglevel""#),
        (br#"{"mods": "auto"}"#, r#"write it as "mod""#),
        (br#"{"plugins": ["a.so"], "plugins": []}"#, r#""plugins" is given twice"#),
        (br#"{"own": [{"a": 1, "a": 2}]}"#, r#""a" is given twice"#),
        (br#"{"plugins": []} {"plugins": []}"#, "on line 1"),
        ("{\"plugins\": [“a.so”]}".as_bytes(), "use straight double quotes"),
        (br#"{"plugins": ["addons\stripper.dll"]}"#, "write paths with /"),
        (br#"{"plugins": ["addons\rocket.dll"]}"#, "write paths with /"),
        (b"# ours\n{}", "start a comment with //"),
        (b"{\0}\0", "save the file as UTF-8"),
        (br#"{"execcfg": 5}"#, r#""execcfg" is 5, but must be text"#),
        (br#"{"loglevel": "loud"}"#, "must be one of trace"),
        (b"{\"own\": \"\xe9\"}", "save it as UTF-8"),
    ] {
        let (queued, complaints) = start(with_config(text));
        assert_has(complaints, complaint);
        assert_eq!(queued, runs("qmmexec.cfg").0);
    }
}

#[test]
fn the_keys_of_the_original_qmm_and_of_plugins_are_no_mistake() {
    let text = r#"{"nogreeting": true, "qvmverifydata": false, "qvmhunksize": 0, "qvmstacksize": 1,
        "stacksize": 1, "motd": "hi", "name": "x", "mode": 1, "plugins": [], "own": "helper.so"}"#;
    assert_eq!(start(with_config(text)), runs("qmmexec.cfg"));
}

#[test]
fn a_config_that_breaks_while_the_server_runs_keeps_its_plugins() {
    let mut rig = Rig::running(Backend::Jit, &[("4.3", "attach: text 'attach")]);
    rig.write("home/mod/qmm2.json", "{ \"plugins\": [");
    for _level in 0..2 {
        rig.stop();
        rig.lines();
        rig.start().unwrap();
        let lines = rig.probe_lines();
        assert_has(&lines[0], "the earlier values are kept");
        assert_eq!(lines[1..], ["A: attach"]);
    }
}

#[test]
fn names_and_paths_from_windows_work_everywhere() {
    let mut rig = Rig::new(Backend::Jit);
    rig.install("addons/new", &probe("4.3", "New", "attach: text 'attach"));
    rig.write("home/mod/QMM2.Json", format!(r#"{{"plugins": ["addons\\{}"]}}"#, file_name("new")));
    rig.start().unwrap();
    assert_eq!(rig.probe_lines(), ["New: attach"]);
}

#[test]
fn a_config_with_the_wrong_ending_is_named_and_never_read() {
    for (name, is_named) in [("qmm2.json.txt", true), ("QMM.json", true), ("qmm2.json.off", false)]
    {
        let rig = Rig::new(Backend::Jit);
        rig.write(&format!("base/mod/{name}"), "{}");
        assert!(rig.config().unwrap().is_none());
        let warning = rig.folders().misnamed_config().unwrap_or_default();
        assert_eq!(warning.contains(&format!("{name} is not read")), is_named, "{warning}");
    }
}

#[test]
fn a_mod_cannot_hide_the_operators_config_behind_one_of_its_own() {
    let mut rig = Rig::new(Backend::Jit);
    rig.write("base/mod/ctf.json", r#"{"execcfg": "operator"}"#);
    rig.write("home/mod/ctf.json", r#"{"execcfg": "mod"}"#);
    rig.flags.config = "ctf.json".into();
    assert_eq!(start(rig), runs("operator"));
}

#[test]
fn another_engines_game_code_is_refused_and_the_flag_wins() {
    for code in ["auto", "Q3A", "q3a", ""] {
        assert!(with_config(format!(r#"{{"game": "{code}"}}"#)).config().unwrap().is_some());
    }
    let mut rig = with_config(r#"{"game": "JAMP"}"#);
    assert_has(rig.config().unwrap_err().to_string(), "\"JAMP\" belongs to another engine");
    rig.flags.game = "Q3A".into();
    assert!(rig.config().unwrap().is_some());
}

#[test]
fn the_config_flag_takes_any_file_that_no_mod_can_write() {
    let with_flag = |file: &str, flag: Option<&str>| {
        let mut rig = with_config("{}");
        rig.write(file, r#"{"execcfg": "chosen"}"#);
        rig.flags.config = flag.map_or(rig.path(file).display().to_string(), Into::into);
        rig
    };
    assert_eq!(start(with_flag("etc/ctf.json", None)), runs("chosen"));
    assert_eq!(start(with_flag("base/mod/ctf.json", Some("ctf.json"))), runs("chosen"));
    assert_eq!(start(with_flag("home/mod/ctf/qmm2.json", Some("ctf/qmm2.json"))), runs("chosen"));
    for (rig, cause) in [
        (with_flag("home/mod/ctf.json", Some("ctf.json")), "which a mod could write"),
        (with_flag("home/other/ctf.json", None), "which a mod could write"),
        (with_flag("etc/ctf.json", Some("absent.json")), "\"absent.json\" was not found"),
    ] {
        assert_has(rig.config().unwrap_err().to_string(), cause);
    }
}

#[cfg(unix)]
#[test]
fn a_linked_config_must_lead_out_of_the_mods_reach() {
    for (target, is_trusted) in [("etc/ctf.json", true), ("home/mod/ctf.json", false)] {
        let rig = Rig::new(Backend::Jit);
        rig.write(target, "{}");
        std::os::unix::fs::symlink(rig.path(target), rig.path("home/mod/qmm2.json")).unwrap();
        assert_eq!(rig.config().is_ok(), is_trusted, "{target}");
    }
}

#[test]
fn the_game_is_the_qvm_then_the_renamed_library_then_the_plain_one() {
    let rig = with_config("{}");
    let name = q3_base::LIBRARY_NAMES[0];
    let paths = [
        format!("home/mod/qmm_{name}"),
        format!("base/mod/qmm_{name}"),
        format!("home/mod/{name}"),
    ];
    paths.iter().for_each(|path| rig.write(path, ""));
    let files = rig.config().unwrap().unwrap().game_files().unwrap();
    assert_eq!(files[0], GameFile::Searched("vm/qagame.qvm".into()));
    assert_eq!(files[1..], paths.map(|path| GameFile::Library(rig.path(&path))));
}

#[test]
fn a_chosen_games_ending_says_what_it_is() {
    let mut rig = with_config(r#"{"mod": "vm/other.qvm"}"#);
    let library = rig.install("own", b"");
    rig.write("home/mod/game.dat", "");
    let mut files = |flag: &str| {
        rig.flags.game_file = flag.into();
        rig.config().unwrap().unwrap().game_files().map_err(|error| error.to_string())
    };
    assert_eq!(files(""), Ok(vec![GameFile::Searched("vm/other.qvm".into())]));
    assert!(
        matches!(&files(&library).unwrap()[..], [GameFile::Library(path)] if path.ends_with(&library))
    );
    assert_has(files("game.dat").unwrap_err(), "a mod could write");
    assert_has(files("absent.so").unwrap_err(), "the QMM mod \"absent.so\" was not found");
}

#[test]
fn a_proxy_is_told_from_games_and_plugins_without_being_run() {
    let rig = Rig::new(Backend::Jit);
    for name in ["proxy", "puppet", "quake2", "4.3"] {
        rig.write(&file_name(name), library(name));
        assert_eq!(is_proxy(&rig.path(&file_name(name))), name == "proxy");
    }
}
