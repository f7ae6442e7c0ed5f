//! Bursts of server commands drop nobody, though clients keep only 64 and run them late.

use q3_base::ByteSlice;
use q3_client::{CommandTiming, Config, Phase};
use q3_tests::{Arena, Puppet, Setup, millis, seconds, values};

use super::rotating;

fn entrances(commands: &[q3_base::BString]) -> usize {
    commands.iter().filter(|command| command.contains_str("entered the game")).count()
}

fn full_size() -> Arena {
    Setup::qvm().set("sv_maxclients", 64).set("sv_pure", 0).command("map wrackdm17").start()
}

#[test]
fn sixty_four_players_come_through_a_restart() {
    let mut arena = full_size();
    arena.network.loss = 0.05;
    for index in 0..64 {
        let config = arena.config(&format!("player{index}")).with("rate", 25_000);
        arena.add(Config { packet_interval: millis(33), pure: None, ..config });
    }
    arena.run_until("all play", |it| it.players.iter().all(|p| p.client.phase() == Phase::Active));
    arena.run_for(seconds(2));
    arena.players.iter_mut().for_each(|player| drop(player.client.take_commands()));
    arena.console("map_restart 0");
    arena.run_for(seconds(4));

    arena.assert_all_playing();
    assert!(arena.players.iter().all(|player| entrances(player.client.view().commands()) == 64));
}

#[test]
fn two_dozen_bots_can_be_added_at_once() {
    let mut arena = full_size();
    let player = arena.join(Config { pure: None, ..arena.config("Player") });
    arena.type_line(&"addbot Sarge 2;".repeat(24));
    arena.run_for(seconds(2));
    arena.assert_all_playing();
    assert_eq!(entrances(arena[player].view().commands()), 25);
}

/// A game that answers any command with 500 of its own.
fn bursting() -> Setup {
    let game = (0..500).fold(Puppet::default().on("GAME_CONSOLE_COMMAND"), |game, number| {
        game.call("G_SEND_SERVER_COMMAND", values![-1, &*format!("n {number}")])
    });
    game.setup()
}

#[test]
fn a_client_whose_clock_is_behind_after_a_restart_keeps_up_with_a_burst() {
    let (mut arena, _) = rotating(bursting());
    let command_timing = CommandTiming::AfterSnapshots(4);
    let late = arena.join(Config { command_timing, pure: None, ..arena.config("Late") });
    arena[late].take_commands();
    arena.type_line("burst");
    arena.run_for(seconds(4));
    arena.assert_all_playing();
    assert_eq!(arena[late].take_commands().len(), 500);
}

#[test]
fn a_long_burst_arrives_whole_and_in_order() {
    let (mut arena, player) = rotating(bursting());
    arena.network.loss = 0.2;
    arena.type_line("burst");
    arena.run_for(seconds(10));
    let expected: Vec<_> = (0..500).map(|number| format!("n {number}")).collect();
    assert_eq!(arena[player].take_commands(), expected);
}
