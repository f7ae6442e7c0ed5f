//! What the routes do.

use std::{fs, thread};

use super::*;
use crate::web::Site;

#[test]
fn typed_routes_refuse_bad_input_and_keep_text_as_text() {
    let home = Home::new();
    let mut panel = Panel::start(&home, FOR_PLAYERS);
    let _player = Player::join(panel.game, AWKWARD);
    for (request, body, status, cause) in [
        ("POST players/0/ban", json!({ "duration": "10" }), 400, "has no unit"),
        ("POST players/0/ban", json!({ "duration": 10 }), 400, "expected a string"),
        ("POST players/0/ban", json!({ "durtion": "1h" }), 400, "unknown field `durtion`"),
        ("POST players/0/ban", json!({ "serial": 99 }), 404, "not in slot 0"),
        ("POST players/x/kick", json!({}), 400, "not a whole number"),
        ("POST bans", json!({ "address": "Sarge" }), 400, "not an address"),
        ("POST map", json!({ "map": "oa_dm2; quit" }), 404, "no map called"),
        ("POST command", json!({ "command": "echo\nquit" }), 400, "one line"),
        ("PUT settings/sv_fps", json!({ "value": "fast" }), 400, "sv_fps must be"),
        ("PUT settings/version", json!({ "value": "1" }), 400, "read only"),
        ("PUT settings/sv_fpss", json!({ "value": "1" }), 404, "no setting called"),
        ("GET matches/..%2Ftokens", json!({}), 404, "no such match"),
        ("GET nothing", json!({}), 404, "no such route"),
    ] {
        let answer = panel.call(OWNER, request, &body);
        assert_eq!(answer.status, status, "{request}: {}", answer.text());
        assert_holds(answer.text(), cause);
    }
    assert_eq!(
        panel.ok("PUT settings/g_motd", &json!({ "value": "a; quit // b" }))["value"],
        "a; quit // b"
    );
    assert_eq!(panel.ok("PUT settings/sv_maxclients", &json!({ "value": "12" }))["pending"], "12");
    let banned = panel
        .ok("POST players/0/ban", &json!({ "duration": "2h", "reason": "\"; quit\n0 1.1.1.1 32" }));
    assert_holds(
        banned["output"].as_str().unwrap(),
        &format!("Banned {AWKWARD} (slot 0) at 127.0.0.1/32 for 2h, until "),
    );
    assert_eq!(fs::read_to_string(home.file("serverbans.dat")).unwrap().lines().count(), 1);
    assert_eq!([&panel.get("status")["state"], &panel.get("bans")[0]["by"]], ["playing", "owner"]);

    panel.server.type_line("quit");
    panel.server.exits_with(0);
    let audit = fs::read_to_string(home.path().join("q3ded-admin/audit.jsonl")).unwrap();
    let last: Value = serde_json::from_str(audit.lines().last().unwrap()).unwrap();
    assert_eq!([&last["by"], &last["action"], &last["player"]], ["owner", "ban", AWKWARD]);
}

#[test]
fn a_kill_at_any_moment_loses_no_ban_that_was_confirmed() {
    let (home, mut confirmed) = (Home::new(), Vec::new());
    for round in 0..8 {
        let mut panel = Panel::start(&home, "");
        let listed = panel.get("bans").to_string();
        assert!(
            confirmed.iter().all(|address| listed.contains(&format!("\"{address}/32\""))),
            "{listed}"
        );
        // Requests are in flight all the time, and the kill follows another number of answers.
        let addresses: Vec<_> = (1..=24).map(|host| format!("10.0.{round}.{host}")).collect();
        let ask = |address| {
            panel.send(OWNER, "POST bans", "", &json!({ "address": address }).to_string())
        };
        let streams: Vec<_> = addresses.iter().map(ask).collect();
        for (index, (stream, address)) in streams.into_iter().zip(addresses).enumerate() {
            confirmed.extend((answer(stream).status == 200).then_some(address));
            if index == round {
                thread::sleep(std::time::Duration::from_micros(700) * round as u32);
                panel.server.child.kill().unwrap();
            }
        }
    }
    let file = fs::read_to_string(home.file("serverbans.dat")).unwrap();
    assert!(
        confirmed.len() >= 36
            && confirmed.iter().all(|address| file.contains(&format!("0 {address} 32 ")))
    );
}

#[test]
fn the_public_page_has_the_clock_the_limits_and_results_and_the_metrics_have_links() {
    let home = Home::new();
    let mut site =
        Site::start(&home, &format!("+set timelimit 15 +set fraglimit 30 {FOR_PLAYERS}"));
    let mut player = Player::join(site.game, AWKWARD);
    player.play(20);
    assert!(site.metric("q3ded_player_ping_seconds{slot=\"0\"}") > 0.0);
    assert!(site.metric("q3ded_player_loss_ratio{slot=\"0\"}") < 1.0);
    assert_eq!(site.metric("q3ded_map_info{map=\"oa_dm1\",game=\"baseoa\"}"), 1.0);
    site.run("map oa_dm2; drain");
    let page = eventually(|| {
        Some(site.get("/").text().to_owned()).filter(|it| it.contains("Closing after"))
    });
    for part in [
        " of 15:00</li>",
        "<li>Frag limit 30</li>",
        "<b>oa_dm1</b> <bdi>&#60;img src=x&#62;@everyone",
    ] {
        assert_holds(&page, part);
    }
    assert!(!home.path().join("q3ded-admin").exists());
}
