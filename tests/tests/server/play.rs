//! Clients join, play, and come through restarts and changes of map.

use q3_base::ByteSlice;
use q3_client::{Config, Ending, Phase, PureChecksums, WireFormat};
use q3_tests::{Arena, PlayerId, Setup, seconds};

fn heard(arena: &Arena, player: PlayerId, text: &str) -> bool {
    arena[player].view().commands().iter().any(|command| command.contains_str(text))
}

fn fill(arena: &mut Arena, count: usize) {
    for index in 0..count {
        let format = [WireFormat::Legacy, WireFormat::Ioq3][index % 2];
        arena.add(Config { format, scripted: true, ..arena.config(&format!("player{index}")) });
    }
    arena.run_until("all are playing", |arena| {
        arena.players.iter().all(|player| player.client.phase() == Phase::Active)
    });
}

fn sixty_four_play(loss: f64) {
    let mut arena =
        Setup::qvm().set("sv_maxclients", 64).set("fraglimit", 0).command("map wrackdm17").start();
    assert!(arena.console("vminfo").contains("compiled"));
    arena.network.loss = loss;
    fill(&mut arena, 64);
    let before: Vec<_> =
        arena.players.iter().map(|player| player.client.stats().snapshots).collect();
    arena.run_for(seconds(10));

    arena.assert_all_playing();
    for (index, (player, before)) in arena.players.iter().zip(before).enumerate() {
        assert_eq!(player.client.format(), Some([WireFormat::Legacy, WireFormat::Ioq3][index % 2]));
        let snapshots = player.client.stats().snapshots - before;
        assert!(
            snapshots >= if loss == 0.0 { 190 } else { 130 },
            "player {index} got {snapshots} snapshots"
        );
        assert_eq!(player.client.stats().gamestates, 1);
    }
    assert!(arena.log.count("Kill: ") > 20);
}

#[test]
fn sixty_four_clients_play_in_both_formats() {
    sixty_four_play(0.0);
}

#[test]
fn sixty_four_clients_play_at_ten_percent_loss() {
    sixty_four_play(0.1);
}

#[test]
fn the_view_follows_the_input_in_both_formats() {
    let mut arena = Setup::qvm().command("map oa_dm1").start();
    for format in [WireFormat::Legacy, WireFormat::Ioq3] {
        let player = arena.join(Config { format, ..arena.config("Sarge") });
        // A command with the bytes that the key treats specially.
        arena.server.run_command(b"say \"100% \xe9\"", q3_cvar::Origin::CONSOLE);
        let start = arena[player].snapshot().unwrap().player;
        arena[player].controls().input.angles[1] = 12_345;
        arena[player].controls().input.forward = 127;
        arena.run_for(seconds(1));

        let now = arena[player].snapshot().unwrap().player;
        let yaw = f32::from((12_345 + now.delta_angles[1]) as i16) * 360.0 / 65_536.0;
        assert!((now.view_angles.y - yaw).abs() < 0.01, "{} is not {yaw}", now.view_angles.y);
        assert!((now.origin - start.origin).length() > 16.0);
    }
    arena.assert_all_playing();
}

fn survives_restart_and_change(setup: Setup) {
    let mut arena = setup.command("map oa_dm1").start();
    let (first, second) = (arena.join(arena.config("Sarge")), arena.join(arena.config("Major")));
    for (command, gamestates) in [("map_restart 0", 1), ("map oa_dm2", 2)] {
        arena.console(command);
        arena.run_for(seconds(3));
        arena[first].command(format!("say after {command}")).unwrap();
        arena.run_for(seconds(1));
        arena.assert_all_playing();
        assert!(heard(&arena, second, &format!("after {command}")));
        assert_eq!(arena[second].stats().gamestates, gamestates);
    }
    assert!(heard(&arena, second, "map_restart\n"));
    assert_eq!(arena[second].view().configstrings().serverinfo().get("mapname"), "oa_dm2");
    assert_eq!(arena.log.problems(), [""; 0]);
}

#[test]
fn players_survive_a_restart_and_a_change_of_map() {
    survives_restart_and_change(Setup::qvm());
}

#[test]
fn the_interpreter_hosts_a_match() {
    survives_restart_and_change(Setup::qvm().set("vm_game", 1));
}

#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn the_native_game_hosts_a_match() {
    survives_restart_and_change(Setup::native());
}

#[test]
fn a_client_with_a_foreign_pak_is_refused() {
    let mut arena = Setup::qvm().command("map oa_dm1").start();
    let mut config = arena.config("Cheat");
    let honest = config.pure.take().unwrap();
    config.pure = Some(std::rc::Rc::new(move |feed| {
        let checksums = honest(feed);
        PureChecksums { referenced: [checksums.referenced, vec![12_345]].concat(), ..checksums }
    }));
    let player = arena.add(config);
    arena.run_until("it is dropped", |arena| arena[player].ending().is_some());
    assert!(
        matches!(arena[player].ending(), Some(Ending::Dropped(why)) if why.starts_with(b"Unpure Client"))
    );
    assert!(!arena.log.contains("ClientBegin"));
}

#[test]
fn a_kick_a_time_out_and_quit_each_say_why() {
    let mut arena = Setup::qvm().set("sv_timeout", 5).command("map oa_dm1").start();
    let [kicked, silent, last] =
        ["Kicked", "Silent", "Last"].map(|name| arena.join(arena.config(name)));
    arena.console("kick kicked");
    arena[silent].controls().silent = true;
    arena.run_for(seconds(9));
    assert_eq!(arena.console("status").lines().count(), 5);
    arena.type_line("quit back soon");
    arena.run_for(seconds(1));

    for (player, why) in [(kicked, "was kicked"), (silent, "timed out"), (last, "back soon")] {
        assert_eq!(arena[player].ending(), Some(&Ending::Dropped(why.into())));
    }
    assert!(arena.log.contains("ShutdownGame:"));
    assert_eq!(arena.events, [q3_server::Event::Exit { success: true }]);
}

#[test]
fn snaps_and_rate_hold_snapshots_back() {
    let mut arena =
        Setup::qvm().set("sv_fps", 40).set("sv_maxclients", 16).command("map wrackdm17").start();
    fill(&mut arena, 10);
    let [full, few, slow] = [("snaps", 40), ("snaps", 10), ("rate", 2000)]
        .map(|(key, value)| arena.join(arena.config("a").with(key, value)));
    arena.run_for(seconds(5));
    let before = [full, few, slow].map(|player| arena[player].stats());
    arena.run_for(seconds(10));

    assert_eq!(arena[full].stats().snapshots - before[0].snapshots, 400);
    assert_eq!(arena[few].stats().snapshots - before[1].snapshots, 100);
    let bytes = arena[slow].stats().bytes_received - before[2].bytes_received;
    assert!((12_000..=20_000).contains(&bytes), "{bytes} bytes in ten seconds");
    assert!(arena[slow].stats().snapshots_delayed > 0);
    // Ten milliseconds each way, and up to eight until the client's next packet.
    let status = arena.console("status");
    let ping: i32 =
        status.lines().nth(3).unwrap().split_whitespace().nth(2).unwrap().parse().unwrap();
    assert!((20..=28).contains(&ping), "{status}");
}

#[test]
fn flood_protection_lets_one_command_a_second_through() {
    let mut arena = Setup::qvm().command("map oa_dm1").start();
    let player = arena.join(arena.config("Sarge"));
    (0..5).for_each(|line| arena[player].command(format!("say line{line}")).unwrap());
    arena.run_for(seconds(2));
    arena[player].command("say again").unwrap();
    arena.run_for(seconds(1));
    assert_eq!((arena.log.count("say: Sarge: line"), arena.log.count("say: Sarge: again")), (1, 1));
}

#[test]
fn the_same_seed_replays_exactly() {
    let run = || {
        let mut arena = Setup::qvm().command("map oa_dm1").start();
        arena.network.loss = 0.2;
        fill(&mut arena, 4);
        arena.run_for(seconds(5));
        arena
            .players
            .iter()
            .map(|player| player.client.snapshot().unwrap().player)
            .collect::<Vec<_>>()
    };
    assert_eq!(run(), run());
}
