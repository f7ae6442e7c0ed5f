//! Strangers and single clients get their share, and no more.

use q3_base::Info;
use q3_client::{Config, Phase};
use q3_net::connectionless::{MARKER, Request};
use q3_net::{ClientHeader, ClientWriter, Netchan, WireFormat};
use q3_tests::{Arena, PlayerId, Puppet, millis, seconds, values};

use super::{rotating, stranger};

fn answered(arena: &mut Arena, sources: impl Iterator<Item = u32>, text: &str) -> usize {
    sources.filter(|&source| !arena.query(stranger(source), text).is_empty()).count()
}

#[test]
fn players_stay_and_join_through_a_flood_from_forged_addresses() {
    let (mut arena, player) = rotating(Puppet::default().setup().set("rconPassword", "secret"));
    let kinds =
        ["getinfo x", "getstatus", "getchallenge", "connect \0\x7fjunk", "rcon a b", "junk"]
            .map(|text| [&MARKER, text.as_bytes()].concat());
    let before = arena[player].stats().snapshots;
    let newcomer = arena.add(Config::new("Newcomer", 2));
    let mut large_answers = 0;
    let memory = allocation_counter::measure(|| {
        for source in 0..200_000 {
            arena.server.receive(stranger(source), &kinds[source as usize % 6], arena.now());
            if source % 50 == 49 {
                arena.run_for(millis(1));
                large_answers += arena.strays.drain(..).filter(|it| it.1.len() > 64).count();
            }
        }
    });

    assert_eq!(arena[player].stats().snapshots - before, 80);
    assert_eq!(arena[newcomer].phase(), Phase::Active);
    assert!((400..=500).contains(&large_answers), "{large_answers} answers in four seconds");
    assert!(memory.bytes_max < 2 << 20, "{memory:?}");
    assert!(arena.log.count("Bad rcon") <= 90);
    for known in [arena.players[0].address, ([127, 0, 0, 1], 1).into()] {
        assert_eq!(arena.query(known, "getinfo").len(), 1);
    }
}

#[test]
fn the_limits_can_be_tuned_and_lifted_for_some() {
    let (mut arena, _) = rotating(Puppet::default().setup());
    for (source, query, burst) in [(1, "getstatus", 10), (2, "getchallenge", 20)] {
        assert_eq!(answered(&mut arena, [source; 50].into_iter(), query), burst);
    }
    arena.console("set sv_queryRate 5");
    arena.run_for(seconds(60));
    assert_eq!(answered(&mut arena, [1; 50].into_iter(), "getinfo"), 10);
    arena.run_for(seconds(1));
    assert_eq!(answered(&mut arena, [1; 50].into_iter(), "getinfo"), 5);

    arena.console("set sv_limitExempt 100.64.0.0/30");
    for query in ["getinfo", "getchallenge", "rcon wrong x"] {
        assert_eq!(answered(&mut arena, [1; 200].into_iter(), query), 200);
    }
}

#[test]
fn a_guesser_waits_longer_and_longer_and_many_cannot_shut_an_operator_out() {
    let (mut arena, _) = rotating(Puppet::default().setup().set("rconPassword", "secret"));
    arena.players.clear();
    for (source, near_miss) in (10..).zip(["secre", "secrets", "secretsecret", "\"\"", "Secret"]) {
        let answer = arena.query(stranger(source), format!("rcon {near_miss} echo in"));
        assert_eq!(answer, ["print\nBad rconpassword.\n"]);
    }
    let guesses = (0..7200).map(|guess| {
        arena.jump(seconds(guess % 2));
        answered(&mut arena, 1..2, &format!("rcon wrong{guess} x"))
    });
    assert!((15..30).contains(&guesses.sum::<usize>()));
    assert_eq!(answered(&mut arena, 1..2, "rcon secret echo"), 0);

    assert_eq!(answered(&mut arena, 2..3, "rcon secret echo"), 1);
    assert!(answered(&mut arena, 100..20_000, "rcon wrong x") <= 50);
    assert_eq!(answered(&mut arena, 2..3, "rcon secret echo"), 1);
}

/// Lets a second player do `abuse` a hundred times a second, for ten seconds.
fn abused(mut abuse: impl FnMut(&mut Arena, PlayerId, u16)) -> (Arena, PlayerId) {
    let shout = format!("chat \"{}\"", "x".repeat(150));
    let game = (Puppet::default().on("GAME_CLIENT_COMMAND"))
        .call("G_PRINT", values!["command\n"])
        .call("G_SEND_SERVER_COMMAND", values![-1, &*shout])
        .on("GAME_CLIENT_USERINFO_CHANGED")
        .call("G_PRINT", values!["changed\n"]);
    let (mut arena, honest) = rotating(game.setup().set("sv_floodProtect", 0));
    let abuser = arena.join(Config::new("Abuser", 2));
    let before = arena[honest].stats().snapshots;
    for round in 0..1000 {
        abuse(&mut arena, abuser, round);
        arena.run_for(millis(10));
    }
    let snapshots = arena[honest].stats().snapshots - before;
    assert!(arena[honest].ending().is_none() && snapshots >= 170, "{snapshots} snapshots");
    (arena, abuser)
}

#[test]
fn one_clients_commands_are_paced() {
    let (arena, _) = abused(|arena, abuser, _| {
        if arena[abuser].unacknowledged_commands() < 50 {
            arena[abuser].command("say x").unwrap();
        }
    });
    assert!((400..=430).contains(&arena.log.count("command")));
}

#[test]
fn one_clients_changes_of_userinfo_are_paced_and_the_last_one_holds() {
    let (mut arena, _) = abused(|arena, abuser, round| {
        if round % 5 == 0 {
            arena[abuser].set_userinfo("name", format!("name{round}")).unwrap();
        }
    });
    arena.run_for(seconds(2));
    assert!((10..=17).contains(&arena.log.count("changed")));
    assert!(arena.console("status").contains("name995"));
}

#[test]
fn a_client_that_keeps_changing_its_port_cannot_fill_the_log() {
    let (arena, _) = abused(|arena, abuser, round| arena.players[abuser.0].address.set_port(round));
    assert!((10..=16).contains(&arena.log.count("has moved to port")));
}

#[test]
fn false_acknowledgements_do_not_queue_up_gamestates() {
    let (mut arena, _) = rotating(Puppet::default().setup());
    let address = stranger(1);
    let answer = arena.query(address, "getchallenge").concat();
    let challenge: i32 = answer.split(' ').nth(1).unwrap().parse().unwrap();
    let userinfo = Info::parse(format!(r"\challenge\{challenge}\protocol\71\qport\7\rate\90000"));
    arena.server.receive(address, &Request::Connect { userinfo }.to_packet(), arena.now());

    // Each message lacks the level's id, and all but the first claim one that was never sent.
    let mut channel = Netchan::client(WireFormat::Ioq3, challenge, 7);
    for acknowledged_message in (0..500).map(|count| count * 1000) {
        let (mut message, mut datagram) = (ClientWriter::default(), Vec::new());
        message.begin(ClientHeader { acknowledged_message, ..Default::default() });
        channel.send(message.finish().unwrap(), b"").unwrap();
        channel.write_datagram(&mut datagram);
        arena.server.receive(address, &datagram, arena.now());
        arena.run_for(millis(2));
    }

    // The only other messages are short ones that keep the connection alive.
    let sent = arena.strays.iter().filter(|(to, it)| *to == address && !it.starts_with(&MARKER));
    assert_eq!(sent.filter(|(_, datagram)| datagram.len() > 200).count(), 1);
}
