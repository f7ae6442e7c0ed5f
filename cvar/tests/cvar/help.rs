//! Help, completion and suggestions.

use q3_cvar::{COMMANDS, Values, nearest};

use crate::{run, running};

#[test]
fn help_gives_values_meaning_and_rules() {
    let mut cvars = running();
    run(&mut cvars, "sv_maxclients 12");
    assert_eq!(
        cvars.help("SV_MAXCLIENTS").unwrap(),
        [
            r#""sv_maxclients" is:"8^7", the default"#,
            r#"latched: "12""#,
            "Player slots: How many players can join.",
            "Allowed: a whole number from 1 to 64.",
            "A new value waits for a restart.",
            "Players and server browsers see it.",
        ]
    );
    cvars.register(b"g_speed", b"320", 0).unwrap();
    cvars.describe(b"g_speed", b"How fast players run.");
    assert_eq!(cvars.help("g_speed").unwrap()[1], "How fast players run.");
    assert!(cvars.help("sv_punkbuster").unwrap()[0].ends_with(b"has no effect."));
    assert_eq!(cvars.help("nothing"), None);
}

#[test]
fn completes_names_and_values() {
    let mut cvars = running();
    assert_eq!(cvars.complete_name("SV_F"), ["sv_fallbackMap", "sv_floodProtect", "sv_fps"]);
    assert_eq!(cvars.complete_name("log"), ["log_format"]);
    run(&mut cvars, "developer 1");
    assert_eq!(cvars.complete_name("log"), ["log_format", "log_packets"]);
    assert_eq!(cvars.complete_value("log_format"), Values::Listed(vec!["plain", "json"]));
    assert_eq!(cvars.complete_value("sv_fallbackMap"), Values::Checked("map"));
}

#[test]
fn suggests_only_near_names() {
    let mut cvars = running();
    assert_eq!(cvars.nearest_name("sv_hostnmae").unwrap(), "sv_hostname");
    assert_eq!(cvars.nearest_name("addbot"), None);
    assert_eq!(nearest(b"togle", COMMANDS.iter().map(|command| command.name)), Some("toggle"));
    for name in ["sv_maxclient", "d1", "d2", "sv_punkbuster"] {
        run(&mut cvars, &format!("set {name} 1"));
        assert_eq!(
            cvars.is_unclaimed(name) && cvars.nearest_name(name).is_some(),
            name == "sv_maxclient"
        );
    }
}

#[test]
fn catches_near_misses_of_a_secret() {
    let cvars = running();
    for word in
        ["rconpasword", "rcon_password", "/rconPassword", "rconpasword=x", "rconPasswordhunter2"]
    {
        assert_eq!(cvars.nearest_secret(word).unwrap(), "rconPassword", "{word}");
    }
    for word in ["addip", "rcon", "callvote", ""] {
        assert_eq!(cvars.nearest_secret(word), None, "{word}");
    }
}
