//! Types, allowed values, latching, protection and limits.

use q3_cvar::{Cvars, Flags, Refusal, Source, accept_all};

use crate::host::*;
use crate::server::*;
use crate::{check, host, run, run_as, running, server, starting};

#[test]
fn tables_work_together_in_either_order() {
    let mut later = Cvars::new(&[&server::TABLE]);
    later.declare(&host::TABLE);
    for mut cvars in [starting(), later] {
        cvars.set(LOG_FORMAT, LogFormat::Json);
        cvars.set(VM_GAME, Engine::Native);
        cvars.set(TIMESCALE, 0.5);
        cvars.set(SV_FPS, 1000);
        assert_eq!((cvars.get(LOG_FORMAT), cvars.get(VM_GAME)), (LogFormat::Json, Engine::Native));
        assert_eq!((cvars.get(TIMESCALE), cvars.get(SV_FPS)), (0.5, 125));
        assert_eq!(cvars.text(LOG_FORMAT), "json");
        assert_eq!(cvars.get(SV_HOSTNAME), "noname");
    }
}

#[test]
#[should_panic(expected = "two settings tables have the number 0")]
fn a_table_cannot_be_declared_twice() {
    Cvars::new(&[&server::TABLE, &server::TABLE]);
}

#[test]
fn old_spellings_keep_their_meaning() {
    let mut cvars = running();
    for line in ["sv_floodProtect 10", "SV_FPS 30fps", "vm_game 1.0", "log_format JSON"] {
        assert_eq!(run(&mut cvars, line), Default::default(), "{line}");
    }
    assert!(cvars.get(SV_FLOOD_PROTECT));
    assert_eq!(cvars.text(SV_FLOOD_PROTECT), "10");
    assert_eq!((cvars.get(SV_FPS), cvars.get(VM_GAME)), (30, Engine::Interpreter));
    assert_eq!(cvars.get(LOG_FORMAT), LogFormat::Json);
    run(&mut cvars, "set sv_floodProtect \"\"");
    assert!(!cvars.get(SV_FLOOD_PROTECT));
}

#[test]
fn bad_values_are_corrected_or_refused_with_the_rule() {
    let fps = "sv_fps must be a whole number from 10 to 125";
    let engines = "one of 0 (native), 1 (interpreter), 2 (compiler)";
    let scale = "timescale must be a number from 0.01 to 100";
    for (name, given, result, warning) in [
        ("sv_fps", "500", "125", format!(r#"{fps}, not "500"; using "125""#)),
        ("sv_fps", "4294967326", "125", format!(r#"{fps}, not "4294967326"; using "125""#)),
        ("sv_fps", "fast", "20", format!(r#"{fps}, not "fast"; it stays "20""#)),
        ("timescale", "nan", "1", format!(r#"{scale}, not "nan"; it stays "1""#)),
        ("timescale", "-.5", "0.01", format!(r#"{scale}, not "-.5"; using "0.01""#)),
        ("vm_game", "3", "2", format!(r#"vm_game must be {engines}, not "3"; it stays "2""#)),
        ("developer", "On", "1", r#"developer must be 0 or 1, not "On"; using "1""#.into()),
        ("fs_homepath", "/srv/", "/srv", r#"fs_homepath was corrected to "/srv""#.into()),
        ("sv_fallbackMap", "x", "", r#"sv_fallbackMap cannot be "x": there is no such map"#.into()),
    ] {
        let mut cvars = starting();
        let reply = run_as(&mut cvars, Source::CommandLine, &format!("set {name} {given}"));
        assert_eq!(reply.warnings, [warning]);
        assert_eq!(cvars.value(name).unwrap().text(), result);
    }
}

#[test]
fn early_values_can_be_checked_later() {
    let mut cvars = starting();
    cvars.set_named("sv_fallbackMap", "gone", Source::Environment).unwrap();
    assert_eq!(cvars.failed_checks(&check).len(), 1);
    assert_eq!(run(&mut cvars, "sv_fallbackMap oa_dm1"), Default::default());
    assert!(cvars.failed_checks(&check).is_empty());
}

#[test]
fn a_latched_value_waits_and_can_be_withdrawn() {
    let mut cvars = running();
    let changes = cvars.changes(SV_MAXCLIENTS);
    run(&mut cvars, "sv_maxclients 99");
    assert_eq!((cvars.get(SV_MAXCLIENTS), cvars.pending(SV_MAXCLIENTS)), (8, Some("64".into())));
    assert_ne!(cvars.changes(SV_MAXCLIENTS), changes);
    run(&mut cvars, "sv_maxclients 8");
    assert!(!cvars.apply_pending(SV_MAXCLIENTS));
    run(&mut cvars, "sv_maxclients 12");
    assert!(cvars.apply_pending(SV_MAXCLIENTS));
    assert_eq!(cvars.get(SV_MAXCLIENTS), 12);
}

#[test]
fn cheats_and_developer_mode_are_separate_switches() {
    let mut cvars = running();
    run(&mut cvars, "timescale 2");
    let reply = run(&mut cvars, "log_packets 1");
    assert_eq!(reply.lines, ["log_packets can be set only in developer mode."]);
    assert!(reply.failed);
    assert_eq!(cvars.get(TIMESCALE), 2.0);

    cvars.set(SV_CHEATS, false);
    cvars.reset_cheats();
    run(&mut cvars, "developer 1");
    run(&mut cvars, "log_packets 1");
    assert_eq!(run(&mut cvars, "timescale 2").lines, ["timescale is cheat protected."]);
    assert_eq!((cvars.get(TIMESCALE), cvars.get(LOG_PACKETS)), (1.0, true));
}

#[test]
fn a_secret_appears_nowhere() {
    let mut cvars = running();
    assert_eq!(run(&mut cvars, "rconPassword").lines, [r#""rconPassword" is:"^7", the default"#]);
    let mut seen = format!("{:?}", run(&mut cvars, "sets rconPassword hunter2"));
    for line in ["rconPassword", "print rconPassword", "cvarlist", "cvar_modified"] {
        let output = format!("{:?}", run(&mut cvars, line));
        assert!(output.contains("********"), "{line}");
        seen += &output;
    }
    seen += &format!("{:?}", cvars.help("rconPassword"));
    seen += &cvars.info_string(Flags::SERVERINFO, 1023, &[]).info.to_string();
    seen += &String::from_utf8_lossy(cvars.script("rconPassword").0);
    assert!(!seen.contains("hunter2"), "{seen}");
    assert_eq!(cvars.get(RCON_PASSWORD), "hunter2");
}

#[test]
fn changes_are_noticed_once_for_each_flag() {
    let mut cvars = running();
    cvars.take_changed(Flags::all());
    run(&mut cvars, "sv_hostname noname");
    run(&mut cvars, "sv_cheats 0");
    assert!(!cvars.take_changed(Flags::all()));
    run(&mut cvars, "sv_hostname other");
    assert!(!cvars.take_changed(Flags::SYSTEMINFO));
    assert!(cvars.take_changed(Flags::SERVERINFO) && cvars.take_changed(Flags::ARCHIVE));
    assert!(!cvars.take_changed(Flags::SERVERINFO));
    for line in ["sets note a", "unset note"] {
        run(&mut cvars, line);
        assert!(cvars.take_changed(Flags::SERVERINFO), "{line}");
    }
}

#[test]
fn meaningless_names_are_accepted_quietly() {
    let mut cvars = running();
    for line in ["com_hunkmegs 32", "seta sv_punkbuster 0"] {
        assert_eq!(run(&mut cvars, line), Default::default());
    }
    assert_eq!(
        cvars.execute(&q3_base::Words::parse("addbot x"), Source::Console, &accept_all),
        None
    );
}

#[test]
fn limits_are_refused_by_name() {
    let mut cvars = running();
    let long = cvars.set_named("a", [b'x'; 8192], Source::Game);
    assert_eq!(long, Err(Refusal::TooLong("a".into())));
    assert!(matches!(cvars.set_named([b'x'; 256], "", Source::Game), Err(Refusal::BadName(_))));
    let refusal = (0..).find_map(|at| cvars.set_named(format!("v{at}"), "", Source::Config).err());
    assert!(refusal.unwrap().to_string().ends_with("there are 16384 cvars already"));
    run(&mut cvars, "unset v7");
    assert!(cvars.set_named("another", "1", Source::Config).is_ok());
}
