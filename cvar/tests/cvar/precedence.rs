//! The command line wins over the environment, which wins over configs, which win over defaults.

use q3_cvar::{Flags, Outcome, Scope, Source};

use crate::host::*;
use crate::server::*;
use crate::{run, run_as, running, starting};

#[test]
fn the_stronger_source_wins_in_any_order() {
    use Source::{CommandLine, Config, Environment};
    for (order, winner) in [
        (&[Environment, Config][..], Environment),
        (&[Config, Environment], Environment),
        (&[CommandLine, Environment, Config], CommandLine),
        (&[Environment, CommandLine, Config], CommandLine),
        // As in ioquake3, where `+exec` runs after `+set`.
        (&[CommandLine, Config], Config),
    ] {
        for name in ["sv_hostname", "g_motd"] {
            let mut cvars = starting();
            for &source in order {
                cvars.set_named(name, format!("{source:?}"), source).unwrap();
            }
            assert_eq!(cvars.value(name).unwrap().text(), &format!("{winner:?}"), "{order:?}");
        }
    }
}

#[test]
fn the_environment_outlasts_configs_but_not_the_operator() {
    let mut cvars = starting();
    cvars.set_named("SV_HOSTNAME", "env", Source::Environment).unwrap();
    cvars.set_named("note", "env", Source::Environment).unwrap();
    cvars.finish_startup();
    for line in ["cvar_restart", "unset note", "reset sv_hostname", "sv_hostname file"] {
        run_as(&mut cvars, Source::Config, line);
    }
    assert_eq!((cvars.get(SV_HOSTNAME), cvars.script("note").0), ("env".into(), &b"env"[..]));
    assert!(cvars.saved(Scope::Game).text.to_string().contains(r#"sv_hostname "file""#));
    run(&mut cvars, "sv_hostname typed");
    assert!(cvars.saved(Scope::Game).text.to_string().contains(r#"sv_hostname "typed""#));
}

#[test]
fn a_game_cvar_from_the_environment_regains_its_case_and_outlives_the_game() {
    let mut cvars = starting();
    cvars.set_named("G_MAXGAMECLIENTS", "2", Source::Environment).unwrap();
    cvars.register(b"g_maxGameClients", b"0", 4).unwrap();
    cvars.register(b"g_other", b"0", 0).unwrap();
    let info = cvars.info_string(Flags::SERVERINFO, 1023, &[]).info.to_string();
    assert!(info.ends_with(r"\g_maxGameClients\2"), "{info}");
    cvars.forget_game();
    assert!(cvars.value("g_other").is_none());
    assert_eq!(cvars.register(b"g_maxGameClients", b"0", 4).unwrap().int, 2);
}

#[test]
fn start_up_is_the_only_time_for_some_settings() {
    let mut cvars = starting();
    let written = cvars.set_named("sv_maxclients", "16", Source::Environment).unwrap();
    assert_eq!(written.outcome, Outcome::Changed);
    run_as(&mut cvars, Source::CommandLine, "set fs_homepath /a");
    assert!(run_as(&mut cvars, Source::Config, "set fs_homepath /b").failed);
    assert!(run_as(&mut cvars, Source::CommandLine, "set sv_cheats 0").failed);
    cvars.finish_startup();
    assert_eq!(run(&mut cvars, "fs_homepath /c").lines, ["fs_homepath is write protected."]);
    assert_eq!(cvars.get(FS_HOMEPATH), "/a");
}

#[test]
fn a_run_time_default_yields_to_any_choice() {
    let mut cvars = running();
    run(&mut cvars, "sv_fps 20");
    cvars.set_default(SV_FPS, "40");
    cvars.set_default_named("SV_HOSTNAME", "OpenArena").unwrap();
    assert_eq!((cvars.get(SV_FPS), cvars.get(SV_HOSTNAME)), (20, "OpenArena".into()));
    run(&mut cvars, "reset sv_fps");
    assert_eq!(cvars.get(SV_FPS), 40);
}
