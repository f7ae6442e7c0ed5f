//! Bots play whole matches.

use std::collections::BTreeSet;

use q3_base::ByteSlice;
use q3_botlib::navigation::TravelKind::{self, *};
use q3_testkit::OpenArena;
use q3_tests::{Arena, BotMatch, Setup, seconds};

fn bot_count(arena: &mut Arena) -> usize {
    arena.console("status").matches("^7bot").count()
}

/// Plays ten-minute matches until the bots have travelled in each of these ways. Between them, the
/// callers and the test after them name every kind of link that OpenArena's maps have.
fn assert_bots_travel(setup: fn() -> Setup, map: &str, kinds: &[TravelKind]) {
    let mut unused: BTreeSet<_> = kinds.iter().copied().collect();
    for seed in 1..=8 {
        let played = BotMatch::play(setup().seed(seed), map, seconds(600));
        assert!(played.bots == 6 && played.frags > 60 && played.problems.is_empty(), "{played:?}");
        unused.retain(|kind| !played.used.contains(kind));
        if unused.is_empty() {
            return;
        }
    }
    panic!("no bot on {map} used {unused:?}");
}

#[test]
fn bots_jump_and_take_pads_teleporters_and_hooks() {
    assert_bots_travel(Setup::qvm, "oa_dm6", &[Walk, BarrierJump, Jump, WalkOffLedge]);
    assert_bots_travel(Setup::qvm, "oacmpdm3", &[Teleport, JumpPad, Grapple]);
}

#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn the_native_games_bots_swim_ride_elevators_and_jump_with_rockets() {
    assert_bots_travel(Setup::native, "oa_dm7", &[Swim, WaterJump, Elevator]);
    assert_bots_travel(Setup::native, "oa_minia", &[RocketJump]);
}

/// Both maps that have one offer a quicker way round, so here the bots start on the platform.
#[test]
fn bots_ride_bobbing_platforms() {
    let mut data = OpenArena::open();
    let [mut map, mut navigation] =
        ["bsp", "aas"].map(|kind| data.read(&format!("maps/oacmpdm4.{kind}")).unwrap());
    let old_checksum = q3_fs::block_checksum(&map);

    // The header places the entity text at bytes 8 to 16. The new text goes at the end.
    let start = u32::from_le_bytes(map[8..12].try_into().unwrap()) as usize;
    let mut entities =
        q3_base::text::until_nul(&map[start..]).replace("info_player_deathmatch", "info_null");
    entities.extend(br#"{ "classname" "info_player_deathmatch" "origin" "640 0 -160" } "#);
    let place = [map.len(), entities.len()].map(|number| (number as u32).to_le_bytes());
    map[8..16].copy_from_slice(place.as_flattened());
    map.extend(entities);
    // The navigation file repeats the map's checksum at bytes 8 to 12, under an XOR mask.
    let change = (old_checksum ^ q3_fs::block_checksum(&map)).to_le_bytes();
    navigation[8..12].iter_mut().zip(change).for_each(|(byte, change)| *byte ^= change);

    let setup =
        Setup::qvm().pk3("ride.pk3", &[("maps/ride.bsp", &map), ("maps/ride.aas", &navigation)]);
    let played = BotMatch::play(setup, "ride", seconds(60));
    assert!(played.used.contains(&BobbingPlatform) && played.pickups > 0, "{played:?}");
}

#[test]
fn bots_fill_the_server_follow_it_to_the_next_map_and_can_be_kicked() {
    let mut arena = Setup::qvm().set("bot_minplayers", 3).command("map oa_dm1").start();
    arena.run_for(seconds(45));
    assert_eq!(bot_count(&mut arena), 3);
    for command in ["map_restart 0", "map oa_dm2"] {
        arena.log.take();
        arena.type_line(command);
        arena.run_until("a bot picks something up", |arena| arena.log.contains("Item: "));
        assert_eq!(bot_count(&mut arena), 3);
    }
    arena.type_line("bot_minplayers 0; kickbots");
    assert_eq!(bot_count(&mut arena), 0);
    assert_eq!(arena.log.problems(), [""; 0]);
}

#[test]
fn bots_capture_flags() {
    let setup = Setup::qvm().set("g_gametype", 4).command("map oa_ctf4ish");
    let mut arena = setup
        .command("addbot Sarge 5 red")
        .command("addbot Major 5 red")
        .command("addbot Grunt 1 blue")
        .start();
    arena.run_for(seconds(300));
    assert!(arena.log.contains("captured the BLUE flag"));
}

#[test]
fn a_bot_obeys_a_team_order() {
    let mut arena = Setup::qvm()
        .set("g_gametype", 3)
        .command("map oa_dm1")
        .command("addbot Sarge 5 red")
        .start();
    let leader = arena.join(arena.config("Leader"));
    for command in ["team red", "say_team Sarge follow me"] {
        arena[leader].command(command).unwrap();
        arena.run_for(seconds(15));
    }
    let is_report =
        |command: &&q3_base::BString| command.starts_with(b"tchat") || command.starts_with(b"chat");
    let said: Vec<_> = arena[leader].view().commands().iter().filter(is_report).collect();
    assert!(
        said.iter()
            .any(|line| line.contains_str("[Sarge")
                && line.to_ascii_lowercase().contains_str("leader")),
        "{said:?}"
    );

    arena.run_until("the bot stands by its leader", |arena| {
        let snapshot = arena[leader].snapshot().unwrap();
        let bot = snapshot.entities.iter().find(|entity| entity.number == 0);
        bot.is_some_and(|bot| {
            (bot.position.base - snapshot.player.origin).length() < 200.0
                && bot.position.delta.length() == 0.0
        })
    });
}

#[test]
fn a_map_with_missing_stale_or_corrupt_navigation_runs_without_bots_and_says_why() {
    let mut data = OpenArena::open();
    let [map, own, other] = ["oa_dm1.bsp", "oa_dm1.aas", "oa_dm2.aas"]
        .map(|name| data.read(&format!("maps/{name}")).unwrap());
    for navigation in [None, Some(&other[..]), Some(&own[..own.len() / 2])] {
        let files: Vec<_> = [("maps/copy.bsp", &map[..])]
            .into_iter()
            .chain(navigation.map(|data| ("maps/copy.aas", data)))
            .collect();
        let mut arena = Setup::qvm()
            .pk3("copy.pk3", &files)
            .command("map copy")
            .command("addbot Sarge")
            .start();
        arena.join(arena.config("Human"));
        arena.run_for(seconds(2));
        assert_eq!(bot_count(&mut arena), 0);
        assert!(arena.log.problems().iter().any(|problem| problem.contains("maps/copy.aas")));
        arena.assert_all_playing();
    }
}

#[test]
fn an_error_in_a_bot_file_costs_only_that_bot() {
    let broken = b"skill 5\n{\n\tCHARACTERISTIC_NAME \"unfinished\n}\n";
    let setup =
        Setup::qvm().pk3("bots.pk3", &[("botfiles/bots/sarge_i.c", broken)]).command("map oa_dm1");
    let mut arena = setup.command("addbot Sarge 5").command("addbot Major 5").start();
    arena.run_for(seconds(2));
    assert!(arena.log.problems().iter().any(|problem| problem.contains("sarge_i.c")));
    assert_eq!(bot_count(&mut arena), 1);
}
