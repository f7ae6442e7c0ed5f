//! Info strings and saved configs.

use q3_base::info::{Error, MAX_BIG_LEN, MAX_LEN};
use q3_cvar::{Flags, Scope, Source};

use crate::server::*;
use crate::{Console, run, running};

#[test]
fn each_string_has_its_own_order_and_rule_for_empty_values() {
    let mut cvars = running();
    for (name, text) in [("a", "1"), ("empty", ""), ("bad", "x;y"), ("z", "2")] {
        cvars.register(name.as_bytes(), text.as_bytes(), 4 | 8).unwrap();
    }
    let server = cvars.info_string(Flags::SERVERINFO, MAX_LEN, &[]);
    let system = cvars.info_string(Flags::SYSTEMINFO, MAX_BIG_LEN, &[]);
    assert_eq!(
        server.info.to_string(),
        r"\sv_floodProtect\1\sv_maxclients\8\sv_hostname\noname\a\1\z\2"
    );
    assert_eq!(system.info.to_string(), r"\z\2\empty\\a\1\timescale\1\sv_serverid\0\sv_cheats\1");
    assert_eq!(server.dropped, [("bad".into(), Error::Reserved(';'))]);
}

#[test]
fn essential_keys_stay_and_the_dropped_are_named() {
    let mut cvars = running();
    for at in 1..=5 {
        run(&mut cvars, &format!("sets Info{at} {}", "x".repeat(235)));
    }
    cvars.register(b"gamename", b"a long enough name", 4).unwrap();
    let built = cvars.info_string(Flags::SERVERINFO, MAX_LEN, &["GameName"]);
    assert_eq!(built.info.pairs().last(), Some(("gamename".into(), "a long enough name".into())));
    assert_eq!(built.info.get("sv_hostname"), "noname");
    assert_eq!(
        built.dropped,
        ["Info4", "Info5"].map(|name| (name.into(), Error::TooLong(MAX_LEN)))
    );
}

#[test]
fn a_saved_config_restores_its_scope() {
    let mut cvars = running();
    for line in
        ["seta sv_maxclients 12", "seta url \"http://h/x; é\"", "log_format json", "set t 1"]
    {
        run(&mut cvars, line);
    }
    let game = Console::with_config(cvars.saved(Scope::Game).text);
    assert_eq!(game.cvars.pending(SV_MAXCLIENTS).unwrap(), "12");
    assert_eq!(game.value("url"), "http://h/x; é".as_bytes());
    assert_eq!((game.value("log_format"), game.cvars.value("t").is_none()), (&b"plain"[..], true));
    assert_eq!(Console::with_config(cvars.saved(Scope::Host).text).value("log_format"), b"json");
    assert!(game.warnings.is_empty());
}

#[test]
fn what_would_not_read_back_is_named_and_left_out() {
    let mut cvars = running();
    let long = "x".repeat(1100);
    let bad = [
        ("a", "x\nquit"),
        ("b", "x\";quit"),
        ("c\nquit", ""),
        ("d e", ""),
        ("f//", ""),
        ("g", &long),
    ];
    for (name, text) in bad {
        cvars.register(name.as_bytes(), b"", 1).unwrap();
        cvars.set_named(name, text, Source::Game).unwrap();
    }
    let saved = cvars.saved(Scope::Game);
    assert_eq!(saved.skipped.len(), bad.len());
    assert_eq!(saved.text, running().saved(Scope::Game).text);
}
