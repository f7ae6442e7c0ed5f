//! The stream of match events.

use q3_client::Config;
use q3_server::{Audience, MatchEventKind as Kind};
use q3_tests::{Arena, Puppet, Setup, seconds};

/// The events since the last call, each as a line.
fn news(arena: &mut Arena) -> Vec<String> {
    let who = |player: q3_server::PlayerId| format!("{}#{}", player.slot, player.serial);
    let line = |kind| match kind {
        Kind::LevelStarted { map, restart } => {
            format!("{} {map}", if restart { "restart" } else { "start" })
        }
        Kind::LevelEnded => "end".into(),
        Kind::Joined { player, name, address } => {
            format!("join {} {name} {}", who(player), address.is_some())
        }
        Kind::Entered { player } => format!("enter {}", who(player)),
        Kind::Renamed { player, name } => format!("rename {} {name}", who(player)),
        Kind::Left { player, reason } => format!("leave {} {reason}", who(player)),
        Kind::Said { player, audience: Audience::Everyone, text } => {
            format!("say {} {text}", who(player))
        }
        Kind::Said { player, text, .. } => format!("team {} {text}", who(player)),
        Kind::Printed { .. } => unreachable!(),
    };
    arena.match_events.drain(..).map(line).collect()
}

#[test]
fn a_players_stay_is_told_in_order() {
    let mut arena = Puppet::default().setup().set("sv_floodProtect", 0).command("map 1").start();
    let player = arena.join(Config::new("Sarge", 1));
    assert_eq!(news(&mut arena), ["start 1", "join 0#0 Sarge true", "enter 0#0"]);

    for command in ["say hello there", "say_team go", "tell 0 secret"] {
        arena[player].command(command).unwrap();
    }
    arena[player].set_userinfo("name", "Major").unwrap();
    arena.run_for(seconds(1));
    assert_eq!(news(&mut arena), ["say 0#0 hello there", "team 0#0 go", "rename 0#0 Major"]);

    for line in ["map_restart 0", "map 2", "kick Major"] {
        arena.type_line(line);
        arena.run_for(seconds(3));
    }
    arena.join(Config::new("Next", 2));
    arena.type_line("killserver");
    let rest = "restart 1, enter 0#0, end, start 2, enter 0#0, leave 0#0 was kicked, \
        join 0#1 Next true, enter 0#1, end, leave 0#1 killserver";
    assert_eq!(news(&mut arena).join(", "), rest);
}

#[test]
fn a_refused_player_is_no_event_and_a_bot_is_one() {
    let mut arena = Setup::qvm().set("g_password", "x").command("map oa_dm1").start();
    arena.add(arena.config("Stranger"));
    arena.run_for(seconds(2));
    arena.console("addbot Sarge");
    arena.console("devmap oa_dm1");
    let news = news(&mut arena);
    assert_eq!(news.iter().filter(|it| it.starts_with("join")).count(), 1, "{news:?}");
    assert!(
        news[1].ends_with("Sarge false") && news.last().unwrap().starts_with("leave"),
        "{news:?}"
    );
}

#[test]
fn the_games_log_lines_are_events_with_consecutive_numbers() {
    let mut arena = Setup::qvm().set("bot_enable", 0).start();
    arena.server.submit(b"map oa_dm1");
    arena.server.advance();
    let events: Vec<_> = std::iter::from_fn(|| arena.server.next_match_event()).collect();
    assert!(events.iter().map(|event| event.number).eq(1..=events.len() as u64));
    let is_init =
        |kind: &Kind| matches!(kind, Kind::Printed { text } if text.starts_with(b"InitGame:"));
    assert!(events.iter().any(|event| is_init(&event.kind)));
}
