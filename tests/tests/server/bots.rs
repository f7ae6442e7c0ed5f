//! Bots play whole matches.

use q3_base::ByteSlice;
use q3_testkit::OpenArena;
use q3_tests::{Arena, Setup, seconds};

fn bot_count(arena: &mut Arena) -> usize {
    arena.console("status").matches("^7bot").count()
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
