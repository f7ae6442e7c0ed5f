//! Kicks and bans, and the one list of them.

use q3_client::Ending;

use super::*;

#[test]
fn a_player_is_a_slot_or_an_unambiguous_part_of_a_name() {
    let mut arena = serve(setup());
    let [sarge, _, _] = ["^1Sar^2ge", "Sarge II", "1"].map(|name| join(&mut arena, name));
    assert_eq!(
        arena.console("admin kick sar"),
        "\"sar\" fits several players: Sarge (slot 0), Sarge II (slot 1). Use the slot.\n"
    );
    assert_eq!(arena.console("admin kick doom"), "No player's name has \"doom\" in it.\n");
    assert_eq!(arena.console("admin kick 7"), "Nobody is in slot 7.\n");
    assert_holds(&arena.console("admin kick \"\""), "Name a player");
    assert_holds(&arena.console("admin kick SARGE go; quit"), "Kicked Sarge (slot 0): go; quit\n");
    assert_holds(&arena.console("admin kick 1"), "Kicked Sarge II (slot 1)\n");
    arena.run_for(seconds(1));
    assert_eq!(arena[sarge].ending(), Some(&Ending::Dropped("was kicked: go; quit".into())));
    assert_eq!(arena.server.human_count(), 1);
}

#[test]
fn a_timed_ban_says_when_it_ends_and_then_does() {
    let mut arena = serve(setup());
    let config = arena.config("Sarge");
    let player = knock(&mut arena, config, "192.0.2.7:1").unwrap();
    arena.run_for(seconds(10) - arena.now());
    for mistake in ["30", "0s", "10min"] {
        assert_holds(
            &arena.console(&format!("admin ban sarge {mistake} spam")),
            &format!("\"{mistake}\""),
        );
    }
    let terms = "until 2030-01-01 00:00:40 UTC: spam // # \u{e9}";
    assert_holds(
        &arena.console("admin ban sarge 30s \"spam // # \u{e9}\""),
        &format!("Banned Sarge (slot 0) at 192.0.2.7/32 for 30s, {terms}\n"),
    );
    assert!(read(&arena, "serverbans.dat").starts_with("0 192.0.2.7 32 // {\"q3ded\":1,"));
    arena.console("rehashbans");
    arena.run_for(seconds(27));
    assert_holds(
        &format!("{:?}", arena[player].ending()),
        "was banned until 2030-01-01 00:00:40 UTC: spam",
    );
    assert_eq!(
        arena.console("admin bans"),
        "#1 ban 192.0.2.7/32 until 2030-01-01 00:00:40 UTC (3s left), name: Sarge, by: console, reason: spam // # \u{e9}\n"
    );
    assert_holds(
        &refusal(&mut arena, "192.0.2.7:3").unwrap(),
        "You are banned from this server until 2030-01-01 00:00:40",
    );
    arena.run_for(seconds(3));
    assert_eq!(read(&arena, "serverbans.dat"), "");
    assert_eq!(refusal(&mut arena, "192.0.2.7:4"), None);
}

#[test]
fn a_timed_ban_neither_replaces_nor_blocks_a_lasting_one() {
    let mut arena = serve(setup());
    for line in [
        "banaddr 10.1.1.1",
        "admin ban 10.1.1.1 1s",
        "admin ban 10.1.0.0/16 1s",
        "banaddr 10.1.2.2",
    ] {
        arena.console(line);
    }
    arena.run_for(seconds(2));
    assert_eq!(read(&arena, "serverbans.dat"), "0 10.1.1.1 32\n0 10.1.2.2 32\n");
    arena.console("exceptaddr 192.0.2.0/24");
    assert_holds(&arena.console("admin ban 192.0.2.7"), "The exception 192.0.2.0/24 would let");
    assert_holds(&arena.console("admin ban 10.0.0.0/2"), "wider than a /8");
}

#[test]
fn one_list_shows_and_lifts_everything() {
    let filters = "// ours\nname \"a\" {\n  drop \"No.\"\n}\nip \"10.0.0.9\" drop\n";
    let mut arena = serve(
        setup().file("filter.txt", filters).file("serverbans.dat", "0 10.0.0.1 32 // by hand\n"),
    );
    join(&mut arena, "Sarge");
    for line in [
        "exceptaddr 10.9.0.0/16",
        "addip 10.7.*.*",
        "admin mute sarge",
        "admin ban 10.0.0.2 forever 3rd time",
    ] {
        arena.console(line);
    }
    assert_eq!(
        arena.console("admin bans").lines().collect::<Vec<_>>(),
        [
            "#1 ban 10.0.0.1/32",
            "#2 exception 10.9.0.0/16",
            "#3 ban 10.0.0.2/32, by: console, reason: 3rd time",
            "#4 filter name \"a\" { drop \"No.\" }",
            "#5 filter ip \"10.0.0.9\" drop",
            "#6 addip 10.7.*.*",
            "#7 mute 198.18.0.1/32, name: Sarge, by: console",
        ]
    );
    assert!(refusal(&mut arena, "10.7.1.1:1").is_some());
    for handle in ["1", "#4", "2", "10.0.0.2", "10.0.0.9", "6", "sarge"] {
        assert_holds(&arena.console(&format!("admin unban {handle}")), "Lifted the ");
    }
    assert_eq!(arena.console("admin bans"), "There are no bans, filters or mutes.\n");
    assert_eq!([read(&arena, "filter.txt"), read(&arena, "serverbans.dat")], ["// ours\n", ""]);
    assert_eq!(refusal(&mut arena, "10.7.1.1:2"), None);
    assert_holds(&arena.console("admin unban 1"), "Nothing in admin bans fits");
}

#[test]
fn a_note_is_read_however_the_file_was_saved() {
    let text = "0 10.0.0.1 32 // {\"q3ded\":1,\"until\":\"2030-01-01T01:00:00Z\",\"name\":\"Ren\u{e9}\"} appealed\n";
    for saved in as_saved(text) {
        let mut arena = puppet().file("serverbans.dat", saved).start();
        assert_eq!(
            arena.console("admin bans"),
            "#1 ban 10.0.0.1/32 until 2030-01-01 01:00:00 UTC (1h left), name: Ren\u{e9}\n"
        );
    }
    let mut arena = puppet()
        .file("serverbans.dat", "0 10.0.0.1 32 // {\"q3ded\":1,\"until\":\"soon\"}")
        .start();
    assert_eq!(arena.console("admin bans"), "#1 ban 10.0.0.1/32\n");
    assert_problems(&arena.log.problems(), &["serverbans.dat:1: the note cannot be read"]);
}

#[test]
fn a_drain_is_announced_shown_and_cancelled() {
    let mut arena = serve(setup());
    let player = join(&mut arena, "Sarge");
    arena.console("drain");
    assert!(refusal(&mut arena, "192.0.2.7:1").is_some() && arena.server.report().is_draining);
    arena.run_for(millis(200));
    assert!(heard(&arena, player, "will shut down when the match ends"));
    assert_holds(&arena.console("status"), "Draining");
    assert_eq!(arena.console("drain cancel"), "No longer draining.\n");
    assert_eq!(refusal(&mut arena, "192.0.2.7:2"), None);
    arena.console("map oa_dm2");
    assert!(arena.events.is_empty() && !arena.console("status").contains("Draining"));
}
