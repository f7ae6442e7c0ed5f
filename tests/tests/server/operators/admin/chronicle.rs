//! Events and match reports.

use q3_server::MatchState;

use super::*;

/// Plays a match of bots to its end, and holds the report against the game's own log.
fn assert_report_agrees_with_the_log(setup: Setup) {
    let setup = setup
        .set("sv_adminPort", 27961)
        .set("fraglimit", 8)
        .set("g_logSync", 1)
        .command("map oa_dm1");
    let mut arena = ["Sarge", "Major", "Grunt", "Angelyss", "Kyonshi"]
        .iter()
        .fold(setup, |setup, name| setup.command(&format!("addbot {name} 5")))
        .start();
    let hub = hub(&mut arena);
    while hub.matches().is_empty() {
        assert!(arena.now() < seconds(900), "the match does not end");
        arena.run_for(seconds(1));
    }
    let (report, log) = (hub.matches().remove(0), read(&arena, "games.log"));
    let lines = || log.split("ShutdownGame").next().unwrap().lines();
    let kills: Vec<Vec<_>> =
        lines().filter_map(|it| Some(it.split_once(" Kill: ")?.1.split(' ').collect())).collect();
    assert!(report.completed && kills.len() >= 8);
    assert_eq!(
        (report.kills as usize, events(&mut arena, Role::Viewer, "kill").len()),
        (kills.len(), kills.len())
    );
    assert_eq!(report.players.len(), 5);
    for row in &report.players {
        let slot = row.player.slot.to_string();
        let own = || kills.iter().filter(|kill| kill[0] == slot && kill[1] != slot);
        let deaths = kills.iter().filter(|kill| kill[1] == slot).count();
        assert_eq!((row.kills as usize, row.deaths as usize), (own().count(), deaths));
        for (weapon, &count) in &row.weapons {
            assert_eq!(own().filter(|kill| kill.last().unwrap() == weapon).count(), count as usize);
        }
        assert_holds(&log, &format!("score: {}  ping: 0  client: {slot} ", row.score));
    }
    let file: Value =
        serde_json::from_str(&stored(&mut arena, &format!("matches/{}.json", report.id))).unwrap();
    assert_eq!([&file["version"], &file["kills"]], [1, kills.len()]);
}

#[test]
fn the_report_agrees_with_the_log_of_ioquake3s_game() {
    assert_report_agrees_with_the_log(Setup::qvm());
}

#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn the_report_agrees_with_the_log_of_openarenas_game() {
    assert_report_agrees_with_the_log(Setup::native());
}

#[test]
fn who_did_a_thing_comes_from_the_engine_and_each_role_sees_its_part() {
    let mut arena = serve(listened().set("g_gametype", 3));
    let (forger, _) = (join(&mut arena, "Kill: 1 1 7: a killed b by X"), join(&mut arena, "Doom"));
    for command in [
        "team red",
        "say Kill: 0 1 7: a killed b by MOD_X",
        "say_team plan",
        "tell 1 private",
        "kill",
    ] {
        send(&mut arena, forger, command);
    }
    arena.console("admin mute doom 1m");
    arena.console("admin after 1h quit");
    let fields = |arena: &mut Arena, role, kind, pointer| -> Value {
        events(arena, role, kind).iter().map(|it| it.pointer(pointer).cloned()).collect()
    };
    let public = "Kill: 0 1 7: a killed b by MOD_X";
    assert_eq!(fields(&mut arena, Role::Viewer, "chat", "/text"), json!([public]));
    assert_eq!(fields(&mut arena, Role::Owner, "chat", "/text"), json!([public, "plan"]));
    assert_eq!(fields(&mut arena, Role::Viewer, "kill", "/victim/slot"), json!([0]));
    assert_eq!(
        fields(&mut arena, Role::Viewer, "team", "/team"),
        json!(["spectator", "spectator", "red"])
    );
    assert_eq!(fields(&mut arena, Role::Viewer, "join", "/address"), json!([null, null]));
    assert_eq!(
        fields(&mut arena, Role::Moderator, "join", "/address"),
        json!(["198.18.0.1", "198.18.0.2"])
    );
    let actions = [Role::Viewer, Role::Moderator, Role::Owner]
        .map(|it| fields(&mut arena, it, "admin", "/action"));
    assert_eq!(actions, [json!([]), json!(["mute"]), json!(["mute", "timer"])]);
}

#[test]
fn reports_name_their_demos_and_are_kept_within_the_limit() {
    let mut arena = serve(listened().set("sv_adminMatches", 2).set("sv_autoRecord", 1));
    join(&mut arena, "Sarge");
    for map in ["oa_dm2", "oa_dm3", "oa_dm1"] {
        arena.run_for(seconds(3));
        arena.console(&format!("map {map}"));
    }
    let reports = hub(&mut arena).matches();
    assert_eq!(
        reports.iter().map(|it| (&*it.map, it.completed)).collect::<Vec<_>>(),
        [("oa_dm3", false), ("oa_dm2", false)]
    );
    assert!(
        matches!(&reports[0].demos[..], [demo] if demo.starts_with("qvm/demos/auto/") && demo.contains("oa_dm3"))
    );
    assert_eq!(events(&mut arena, Role::Moderator, "match_end")[0]["report"]["demos"], json!([]));
    arena.type_line("quit");
    assert_eq!(
        fs::read_dir(arena.setup.home().join("q3ded-admin/matches"))
            .unwrap()
            .filter(|it| it.as_ref().unwrap().path().extension().unwrap() == "json")
            .count(),
        2
    );
}

#[test]
fn a_minute_of_the_busiest_chat_is_kept_and_what_is_older_is_counted() {
    let mut arena = serve(listened());
    let players = [(); 8].map(|()| join(&mut arena, "Talker"));
    let hub = hub(&mut arena);
    while arena.now() < seconds(140) {
        players.iter().for_each(|&player| arena[player].command("say x").unwrap());
        arena.run_for(millis(90));
        arena.players.iter_mut().for_each(|player| drop(player.client.take_commands()));
    }
    let batch = hub.after(0);
    assert!(hub.latest() > 12_000 && batch.missed > 0, "{} events", hub.latest());
    assert_eq!(batch.entries[0].event.id, batch.missed + 1);
    assert!(batch.entries[0].event.time.timestamp() - 1_893_456_000 <= 20);
}

#[test]
fn the_report_has_the_clock_the_state_and_the_loss() {
    let mut arena = serve(setup().set("timelimit", 1).set("fraglimit", 30));
    join(&mut arena, "Sarge");
    arena.network.loss = 0.1;
    arena.run_for(seconds(30) - arena.now());
    let report = arena.server.report();
    assert_eq!(
        (report.state, report.clock.as_secs(), report.limits.minutes, report.limits.frags),
        (MatchState::Playing, 30, 1, 30)
    );
    assert!((70..130).contains(&report.players[0].loss.unwrap()), "{report:?}");
    arena.run_for(seconds(32));
    assert_eq!(arena.server.report().state, MatchState::Intermission);
}
