//! What mods and rcon may not do, and how tokens are kept.

use q3_admin::TokenHash;
use q3_tests::values;

use super::*;

const TOKEN: &str = "the-owners-own-long-token";

fn guarded(setup: Setup) -> Setup {
    setup
        .set("sv_adminPort", 27961)
        .set("sv_adminToken", TOKEN)
        .set("rconPassword", "x")
        .command("map 1")
}

fn rcon(arena: &mut Arena, command: &str) -> String {
    arena.query(address("203.0.113.5:4000"), format!("rcon x {command}")).concat()
}

#[track_caller]
fn assert_untouched(arena: &mut Arena) {
    arena.run_for(seconds(3));
    assert_eq!(
        ["sv_adminToken", "sv_adminPort", "sv_adminWebhook"].map(|it| arena.cvar(it)),
        [TOKEN, "27961", ""]
    );
    assert_holds(&arena.console("admin token"), "There are no named tokens");
    assert!(!arena.log.contains(TOKEN));
}

#[test]
fn a_token_is_stored_hashed_and_privately_until_it_is_revoked() {
    let mut arena = guarded(puppet()).start();
    let answer = arena.console("admin token add alice moderator");
    let (token, hub) = (answer.lines().last().unwrap(), hub(&mut arena));
    let role = || hub.identify(&TokenHash::of(token.as_bytes())).map(|caller| caller.role);
    assert_eq!(role(), Some(Role::Moderator));
    assert_holds(&arena.console("admin token add ALICE owner"), "is taken");
    assert_eq!(arena.console("admin token"), "alice: moderator, made 2030-01-01 00:00 UTC\n");
    let path = arena.setup.home().join("q3ded-admin/tokens.json");
    assert!(!fs::read_to_string(&path).unwrap().contains(&token[3..]));
    #[cfg(unix)]
    for (path, mode) in [(&*path, 0o600), (path.parent().unwrap(), 0o700)] {
        assert_eq!(
            std::os::unix::fs::MetadataExt::mode(&fs::metadata(path).unwrap()) & 0o777,
            mode
        );
    }
    arena.console("admin token revoke alice");
    assert_eq!(role(), None);
    assert_eq!(stored(&mut arena, "audit.jsonl").lines().count(), 2);
}

#[test]
fn a_file_of_a_later_version_is_left_alone() {
    let text = r#"{"version":2,"keys":[]}"#;
    let mut arena = puppet().file("../q3ded-admin/tokens.json", text).start();
    assert_holds(&arena.console("admin token add alice owner"), "it has version 2, not 1");
    assert_eq!(stored(&mut arena, "tokens.json"), text);
}

#[test]
fn rcon_can_moderate_but_cannot_reach_tokens_or_settings_by_any_way() {
    let script = "admin token add b owner\nset sv_adminToken stolen\n";
    let mut arena = guarded(puppet().file("script.cfg", script)).start();
    assert_holds(&rcon(&mut arena, "admin ban 10.0.0.1 1h"), "Banned 10.0.0.1/32 for 1h");
    assert_holds(&arena.console("admin bans"), "by: rcon");
    assert_holds(&rcon(&mut arena, "admin token add a owner"), "rcon cannot manage tokens");
    for command in [
        "sv_adminToken stolen",
        "seta SV_ADMINPORT 1",
        "sets sv_adminToken stolen",
        "set sv_adminWebhook http://127.0.0.1:1/",
        "reset sv_adminToken",
        "unset sv_adminToken",
        "toggle sv_adminPort",
        "vstr sv_adminToken",
        "sv_adminToken",
        "cvarlist sv_admin",
        "exec script.cfg",
        "admin after 1s admin token add c owner",
        "admin after 1s sv_adminToken stolen",
        "set later \"admin token add d owner; sv_adminToken stolen\"",
        "vstr later",
        "cvar_restart",
    ] {
        assert!(!rcon(&mut arena, command).contains(TOKEN), "{command}");
        if command.starts_with("set later") {
            arena.type_line("vstr later");
        }
    }
    assert_untouched(&mut arena);
}

#[test]
fn the_game_cannot_run_admin_or_reach_its_settings_or_files() {
    let text = "admin token add a owner; admin ban 10.0.0.1; set sv_adminToken stolen; vstr sv_adminToken; game_restart q3ded-admin\n";
    let puppet = Puppet::default()
        .on("GAME_INIT")
        .call("G_SEND_CONSOLE_COMMAND", values![2, text])
        .call("G_CVAR_SET", values!["sv_adminPort", "1"]);
    let mut arena = guarded(puppet.setup()).start();
    assert_untouched(&mut arena);
    assert!(arena.server.cvars().value_for_game(b"sv_adminToken").is_none());
    assert_eq!(arena.console("admin bans"), "There are no bans, filters or mutes.\n");
    for folder in ["q3ded-admin", "Q3DED-ADMIN"] {
        assert_holds(&arena.console(&format!("game_restart {folder}")), "cannot be a game folder");
    }
}
