//! What viewers see.

use std::collections::BTreeSet;

use super::*;
use crate::demos::snapshots;

const TELEPORTED: i32 = 4;

#[test]
fn a_viewer_sees_what_its_player_saw_and_that_late() {
    let mut arena = broadcast(Setup::qvm().set("sv_maxclients", 2), 5);
    let players = ["Sarge", "Doom"].map(|name| play(&mut arena, name));
    let early = arena.config("Early");
    assert_eq!(try_to_watch(&mut arena, early), Err("TV starts in 5 s".into()));
    arena.run_for(seconds(6));
    let viewer = watch(&mut arena);
    command(&mut arena, viewer, "follow doom");
    let from = time_seen(&arena, viewer);
    arena.run_for(seconds(10));
    assert_eq!(time_seen(&arena, players[1]) - time_seen(&arena, viewer), 5000);

    let (live, late) = (snapshots(&arena[players[1]].demo()), snapshots(&arena[viewer].demo()));
    assert_eq!(late.range(from..).count(), 201);
    for (time, snapshot) in late.range(from..) {
        let (own, seen) = (live[time].player, snapshot.player);
        assert_eq!(seen.entity_flags | TELEPORTED, own.entity_flags | TELEPORTED);
        let move_flags = own.move_flags | FOLLOWING;
        assert_eq!(seen, PlayerState { move_flags, entity_flags: seen.entity_flags, ..own });
        assert_eq!(snapshot.entities, live[time].entities);
    }
    assert!(!arena.console("status").contains("Viewer"));
    assert_holds(&arena.console("tv"), "viewers: 1 of 256\n   0 198.18.0.4:27960");
    assert_eq!(arena.client_errors, []);
}

#[test]
fn maps_restarts_and_the_answers_to_queries_are_as_late() {
    let mut arena = broadcast(Setup::qvm(), 5);
    arena.run_for(seconds(5));
    let viewer = watch(&mut arena);
    assert_eq!(seen(&arena, viewer).move_flags & FOLLOWING, 0);
    arena.console("map oa_dm2");
    play(&mut arena, "Sarge");
    arena.run_for(seconds(4));
    assert_eq!(map_seen(&arena, viewer), "oa_dm1");
    assert_holds(&query(&mut arena, "getinfo x"), r"\mapname\oa_dm1");
    let status = query(&mut arena, "getstatus x");
    assert!(status.contains(r"\mapname\oa_dm1") && !status.contains("Sarge"), "{status}");

    arena.console("map_restart 0");
    arena.run_for(seconds(3));
    assert_eq!(
        (map_seen(&arena, viewer), heard(&arena, viewer, "map_restart")),
        ("oa_dm2".into(), 0)
    );
    assert_holds(&query(&mut arena, "getinfo x"), r"\mapname\oa_dm2");
    assert_holds(&query(&mut arena, "getstatus x"), "\"Sarge\"");
    let flags = arena[viewer].snapshot().unwrap().header.flags;
    arena.run_for(seconds(3));
    assert_ne!(arena[viewer].snapshot().unwrap().header.flags, flags);
    assert_eq!((heard(&arena, viewer, "map_restart"), arena[viewer].stats().gamestates), (1, 2));
    assert_eq!(seen(&arena, viewer).move_flags & FOLLOWING, FOLLOWING);
    arena.assert_all_playing();
}

#[test]
fn the_delay_can_change_and_the_game_can_stop_under_a_viewer() {
    let mut arena = broadcast(Setup::qvm(), 0);
    let (player, viewer) = (play(&mut arena, "Sarge"), watch(&mut arena));
    for delay in [10, 3, 0] {
        arena.console(&format!("sv_tvDelay {delay}"));
        arena.run_for(seconds(11));
        assert_eq!(time_seen(&arena, player) - time_seen(&arena, viewer), delay * 1000);
    }
    assert!(heard(&arena, viewer, "Waiting for the match") > 0);
    arena.console("killserver");
    arena.run_for(seconds(5));
    arena.console("map oa_dm2");
    arena.run_for(seconds(2));
    assert_eq!((arena[viewer].phase(), map_seen(&arena, viewer)), (Phase::Active, "oa_dm2".into()));
    assert_eq!(arena.client_errors, []);
}

#[test]
fn fire_and_jump_go_through_those_who_play() {
    let mut arena = broadcast(Setup::qvm(), 0);
    let players = ["Sarge", "Idle", "Doom", "Anarki"].map(|name| arena.join(arena.config(name)));
    command(&mut arena, players[1], "follow 0");
    let viewer = watch(&mut arena);
    let mut press = |buttons, up| {
        let before = seen(&arena, viewer);
        for (buttons, up) in [(buttons, up), (0, 0)] {
            let input = &mut arena[viewer].controls().input;
            (input.buttons, input.up) = (buttons, up);
            arena.run_for(millis(300));
        }
        let after = seen(&arena, viewer);
        assert_ne!(before.entity_flags & TELEPORTED, after.entity_flags & TELEPORTED);
        after.client
    };
    let (fire, jump, crouch) = ((1, 0), (0, 127), (0, -127));
    let followed = [fire, fire, fire, jump, jump, crouch].map(|(buttons, up)| press(buttons, up));
    assert_eq!(followed, [2, 3, 0, 3, 2, 0]);

    command(&mut arena, viewer, "follow 3");
    arena[players[3]].disconnect();
    arena.run_for(seconds(1));
    assert_eq!(seen(&arena, viewer).client, 0);
}

#[test]
fn the_director_moves_between_the_players_of_a_fight() {
    let mut arena = broadcast(Setup::qvm(), 0);
    for name in ["Sarge", "Major", "Grunt", "Grism"] {
        arena.console(&format!("addbot {name} 5"));
    }
    let viewer = watch(&mut arena);
    arena.run_for(seconds(60));
    let mut shots: Vec<_> =
        snapshots(&arena[viewer].demo()).values().map(|it| it.player.client).collect();
    shots.dedup();
    assert!(BTreeSet::from_iter(&shots).len() >= 3 && shots.len() < 25, "{shots:?}");
}

#[test]
fn more_viewers_than_a_game_has_slots_get_every_snapshot() {
    let mut arena = broadcast(Setup::qvm().set("sv_tvMaxViewers", 130).set("sv_pure", 0), 0);
    play(&mut arena, "Sarge");
    let viewers: Vec<_> = (0..130)
        .map(|_| {
            arena.add_viewer(Config {
                pure: None,
                packet_interval: millis(50),
                ..arena.config("V")
            })
        })
        .collect();
    arena.run_for(seconds(1));
    let counts =
        |arena: &Arena| viewers.iter().map(|&it| arena[it].stats().snapshots).collect::<Vec<_>>();
    let before = counts(&arena);
    arena.run_for(seconds(1));
    assert!(counts(&arena).iter().zip(before).all(|(after, before)| after - before == 20));
    arena.assert_all_playing();
    let late = arena.config("Late");
    assert_eq!(try_to_watch(&mut arena, late), Err("Server is full".into()));

    assert_eq!(arena.console("tv kick 129"), "Kicked viewer 129\n");
    arena.run_for(seconds(3));
    assert_eq!(arena[viewers[129]].ending(), Some(&Ending::Dropped("was kicked".into())));
    watch(&mut arena);
}

#[test]
fn a_replay_pauses_changes_speed_and_seeks() {
    let mut game = Setup::qvm().set("sv_matchRecord", 1).command("map oa_dm1").start();
    play(&mut game, "Sarge");
    game.run_for(seconds(40));
    game.console("quit");
    let mut arena = replay(&files(&game, ".q3m")[0]);
    let viewer = watch(&mut arena);
    let mut after = |line: &str| {
        arena.console(line);
        arena.run_for(seconds(1));
        let before = time_seen(&arena, viewer);
        arena.run_for(seconds(1));
        (before, time_seen(&arena, viewer) - before)
    };
    let (start, _) = after("pause");
    assert_eq!(after("tv"), (start, 0));
    let (zero, _) = after("seek 0");
    assert_eq!(after("seek 0:30").0 - zero, 30_000);
    assert_eq!(after("seek -20").0 - zero, 10_000);
    assert_eq!([after("resume").1, after("speed 4").1, after("speed 0.5").1], [1000, 4000, 500]);
    assert_eq!(arena[viewer].view().configstrings().systeminfo().get("timescale"), "0.5");

    assert_eq!(arena.console("seek 9:00"), "Cannot seek: the match ends at 0:40\n");
    assert_eq!(arena.console("speed 0"), "The speed must be from 0.25 to 8\n");
    assert_holds(&arena.console("map oa_dm1"), "runs no game");
    arena.assert_all_playing();
}
