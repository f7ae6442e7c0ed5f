//! Remembering and forgetting visitors.

use super::*;

#[test]
fn nothing_is_kept_by_default() {
    let mut arena = serve(setup());
    join(&mut arena, "Sarge");
    assert_holds(&arena.console("admin seen sarge"), "sv_adminSeenDays is 0");
    arena.type_line("quit");
    assert!(!arena.setup.home().join("q3ded-admin").exists());
}

#[test]
fn names_lead_to_addresses_and_those_to_other_names_until_they_expire() {
    let mut arena = serve(setup().set("sv_adminSeenDays", 1));
    let (player, _) = (join(&mut arena, "^1Sarge"), join(&mut arena, "Doom"));
    arena[player].set_userinfo("name", "Major").unwrap();
    arena.run_for(seconds(6));
    let line = |name| {
        format!("198.18.0.1  first 2030-01-01 00:00  last 2030-01-01 00:00 UTC  visits 1  {name}")
    };
    for wanted in ["sar", "198.18.0.1"] {
        let mut lines: Vec<_> =
            arena.console(&format!("admin seen {wanted}")).lines().map(String::from).collect();
        lines.sort();
        assert_eq!(lines, [line("Major"), line("Sarge")]);
    }
    arena.console("kickall");
    arena.jump(seconds(25 * 3600));
    arena.run_for(seconds(1));
    assert_holds(&arena.console("admin seen sarge"), "Nobody like");
    assert_eq!(stored(&mut arena, "seen.json"), "{\"version\":1,\"records\":[]}\n");
}

#[test]
fn forgetting_erases_a_person_from_visits_events_and_reports() {
    let mut arena = serve(listened().set("sv_adminSeenDays", 7));
    let (player, _) = (join(&mut arena, "Sarge"), join(&mut arena, "Doom"));
    arena[player].set_userinfo("name", "Major").unwrap();
    arena.run_for(seconds(6));
    arena[player].disconnect();
    arena.run_for(seconds(1));
    arena.console("map oa_dm2");
    assert_holds(&arena.console("admin forget sarge"), "Erased 2 records");
    assert_holds(&arena.console("admin seen doom"), "198.18.0.2");
    let report = format!("matches/{}.json", hub(&mut arena).matches()[0].id);
    let events =
        ["join", "rename", "leave", "match_end"].map(|it| events(&mut arena, Role::Owner, it));
    let kept = ["seen.json", "audit.jsonl", &report].map(|name| stored(&mut arena, name));
    let kept = json!([events, kept]).to_string();
    assert!(!["arge", "Major", "198.18.0.1"].iter().any(|it| kept.contains(it)), "{kept}");
    assert_holds(&kept, "(forgotten)");
}
