//! Who gets a slot.

use q3_tests::{millis, seconds};

use super::*;

fn with_password(arena: &mut Arena, password: &str, from: &str) -> Result<usize, String> {
    let player = knock(arena, arena.config("Member").with("password", password), from)?;
    Ok(arena[player].view().slot().unwrap().index())
}

#[test]
fn private_slots_need_their_password_and_are_not_advertised() {
    let setup = setup().set("sv_maxclients", 3).set("sv_privateClients", 2);
    let mut arena = serve(setup.set("sv_privatePassword", "friend"));
    assert_eq!(with_password(&mut arena, "", "203.0.113.1:1"), Ok(2));
    assert_eq!(with_password(&mut arena, "Friend", "203.0.113.2:1").unwrap_err(), "Server is full");
    assert_eq!(with_password(&mut arena, "friend", "203.0.113.3:1"), Ok(0));
    let info = arena.query(address("203.0.113.4:1"), "getinfo x").concat();
    assert_holds(&info, r"\sv_maxclients\1\g_humanplayers\1\clients\1\");

    arena.console("sv_privatePassword \"\"");
    assert_eq!(refusal(&mut arena, "203.0.113.5:1").unwrap(), "Server is full");
}

#[test]
fn the_games_password_is_enforced_and_advertised() {
    let mut arena = serve(setup().set("g_password", "letmein"));
    assert_eq!(refusal(&mut arena, "203.0.113.1:1").unwrap(), "Invalid password");
    assert_eq!(with_password(&mut arena, "letmein", "203.0.113.2:1"), Ok(0));
    assert_holds(&arena.query(address("203.0.113.4:1"), "getinfo x").concat(), r"\g_needpass\1");
}

#[test]
fn ping_limits_apply_to_internet_players_only() {
    let mut arena = serve(setup().set("sv_minPing", 30).set("sv_maxPing", 100));
    let cases = [
        (10, "203.0.113.1:1", Some("Server is for high pings only")),
        (30, "203.0.113.2:1", None),
        (60, "203.0.113.3:1", Some("Server is for low pings only")),
        (60, "192.168.0.2:1", None),
    ];
    for (latency, from, expected) in cases {
        arena.network.latency = millis(latency);
        assert_eq!(refusal(&mut arena, from).as_deref(), expected, "{from}");
    }
    assert_holds(
        &arena.query(address("203.0.113.4:1"), "getinfo").concat(),
        r"\maxPing\100\minPing\30",
    );
}

#[test]
fn players_from_one_address_are_limited_only_on_request() {
    let mut arena = serve(setup());
    (1..=4).for_each(|port| assert_eq!(refusal(&mut arena, &format!("203.0.113.1:{port}")), None));
    arena.console("sv_maxclientsPerIP 4");
    assert_eq!(refusal(&mut arena, "203.0.113.1:5").unwrap(), "Too many connections.");
    assert_eq!(refusal(&mut arena, "203.0.113.2:1"), None);
    arena.console("kicknum 0");
    assert_eq!(refusal(&mut arena, "203.0.113.1:6"), None);
}

const KEY_SERVER: &str = "192.0.2.1:27952";

/// Adds a client, and gives the challenge in the question that the key server is asked about it.
fn asked_about(arena: &mut Arena) -> (PlayerId, String) {
    let player = arena.add(arena.config("Sarge"));
    arena.run_for(millis(200));
    let (to, question) = arena.strays.pop().unwrap();
    let words: Vec<_> = question[4..].to_str().unwrap().split(' ').collect();
    let client = arena.players[player.0].address.ip().to_string();
    assert_eq!(
        (to, words[0], &words[2..]),
        (address(KEY_SERVER), "getIpAuthorize", &[&client, "qvm", "0", "1"][..])
    );
    (player, words[1].into())
}

#[test]
fn a_key_server_decides_when_one_is_configured() {
    let mut arena = serve(setup());
    arena.join(arena.config("Unasked"));
    assert!(arena.strays.is_empty() && arena.events.is_empty());
    arena.console("sv_authorizeHost 192.0.2.1");
    arena.run_for(millis(100));
    assert_eq!(refusal(&mut arena, "192.168.0.2:1"), None);
    assert!(arena.strays.is_empty());

    let (good, challenge) = asked_about(&mut arena);
    arena.query(address("192.0.2.66:27952"), format!("ipAuthorize {challenge} accept"));
    arena.run_for(millis(500));
    assert_eq!(arena[good].phase(), Phase::Challenging);
    arena.query(address(KEY_SERVER), format!("ipAuthorize {challenge} accept"));
    arena.run_for(millis(500));
    assert_eq!(arena[good].phase(), Phase::Active);

    let (bad, challenge) = asked_about(&mut arena);
    arena.query(address(KEY_SERVER), format!("ipAuthorize {challenge} deny \"Bad key\""));
    arena.run_for(millis(500));
    assert_eq!(arena[bad].prints(), ["Bad key\n"]);

    assert_eq!(arena.console("banUser Unasked"), "Unasked was banned from coming back\n");
    arena.run_for(millis(100));
    assert_eq!(arena.strays.pop().unwrap().1[4..].as_bstr(), "banUser 198.18.0.1");
}

#[test]
fn a_silent_key_server_lets_the_client_in() {
    let mut arena = serve(setup().set("sv_authorizeHost", KEY_SERVER));
    arena.run_for(millis(100));
    let (player, _) = asked_about(&mut arena);
    arena.run_for(seconds(6));
    assert_eq!(arena[player].phase(), Phase::Active);
}
