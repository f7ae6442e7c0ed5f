//! Every route, with no token and with each role.

use std::collections::BTreeSet;

use super::*;

/// Each route, a request to it that succeeds, and the least role as an index.
const ROUTES: [(&str, &str, &str, usize); 25] = [
    ("GET me", "", "", 0),
    ("GET status", "", "", 0),
    ("GET players", "", "", 0),
    ("GET history", "", "", 0),
    ("GET events", "", "", 0),
    ("GET matches", "", "", 0),
    ("GET matches/{id}", "", "", 0),
    ("GET maps/{name}/picture", "oa_dm1", "", 0),
    ("GET openapi.json", "", "", 0),
    ("GET maps", "", "", 1),
    ("GET bans", "", "", 1),
    ("POST bans", "", r#"{"address": "10.0.0.1"}"#, 1),
    ("DELETE bans/{id}", "", "", 1),
    ("POST players/{slot}/mute", "", "", 1),
    ("POST players/{slot}/unmute", "", "", 1),
    ("POST players/{slot}/kick", "", "", 1),
    ("POST players/{slot}/ban", "", r#"{"duration": "1h"}"#, 1),
    ("POST map", "", r#"{"map": "oa_dm1"}"#, 1),
    ("GET matches/{id}/demos/{name}", "", "", 2),
    ("GET settings", "", "", 2),
    ("PUT settings/{name}", "timelimit", r#"{"value": "5"}"#, 2),
    ("POST command", "", r#"{"command": "status"}"#, 2),
    ("POST complete", "", r#"{"command": "sta"}"#, 2),
    ("POST say", "", r#"{"text": "hello"}"#, 2),
    ("GET log", "", "", 2),
];

#[test]
fn every_route_answers_only_its_roles() {
    let home = Home::new();
    let panel = Panel::start(
        &home,
        &format!("+set sv_autoRecord 1 +set sv_reconnectlimit 0 {FOR_PLAYERS}"),
    );
    let tokens = ["viewer", "moderator", "owner"].map(|role| panel.token(role));
    let document = panel.get("openapi.json");
    let described = document["paths"].as_object().unwrap().iter().flat_map(|(path, methods)| {
        methods
            .as_object()
            .unwrap()
            .keys()
            .map(move |it| format!("{} {}", it.to_uppercase(), &path["/api/v1/".len()..]))
    });
    assert_eq!(
        described.collect::<BTreeSet<_>>(),
        ROUTES.iter().map(|it| it.0.to_owned()).collect()
    );

    Player::join(panel.game, "Recorded").play(4);
    panel.command("kickall");
    panel.command("map oa_dm1");
    let report = panel.get("matches")[0].take();
    let demo = report["demos"][0].as_str().unwrap();
    eventually(|| home.path().join(demo).exists().then_some(()));
    for (route, name, body, least) in ROUTES {
        // What a request that succeeds uses up is made again for each role.
        let prepare = || {
            let (mut id, mut slot) = (report["id"].clone(), json!(0));
            if route.contains("{slot}") {
                panel.command("flushbans");
                panel.command("kickall");
                Player::join(panel.game, "Target");
                slot = panel.get("players")[0]["slot"].take();
                panel.command(if route.ends_with("unmute") { "admin mute target" } else { "echo" });
            } else if route.starts_with("DELETE") {
                panel.command("banaddr 10.0.0.2");
                id = panel.get("bans")[0]["id"].take();
            }
            let name = if name.is_empty() { demo.rsplit('/').next().unwrap() } else { name };
            route
                .replace("{id}", id.as_str().unwrap())
                .replace("{slot}", &slot.to_string())
                .replace("{name}", name)
        };
        let status = |token: &str, request: &str| {
            let line = BufReader::new(panel.send(token, request, "", body))
                .lines()
                .next()
                .unwrap()
                .unwrap();
            line.split(' ').nth(1).unwrap().parse::<u16>().unwrap()
        };
        let mut request = prepare();
        assert_eq!(status("", &request), 401, "{route} with no token");
        for (rank, token) in tokens.iter().enumerate() {
            if rank > least {
                request = prepare();
            }
            assert_eq!(
                status(token, &request),
                if rank < least { 403 } else { 200 },
                "{request} as role {rank}"
            );
        }
    }
}

#[test]
fn a_viewer_sees_no_address_and_nobody_sees_a_secret() {
    let home = Home::new();
    let secrets = ["hunter2", "swordfish", "whistle", "later-one", OWNER];
    let commands =
        "+set rconPassword hunter2 +set sv_privatePassword swordfish +set ref_pwd whistle";
    let panel = Panel::start(&home, &format!("{commands} {FOR_PLAYERS}"));
    let (viewer, _player) = (panel.token("viewer"), Player::join(panel.game, "Sarge"));
    assert_eq!(panel.get("players")[0]["address"], "127.0.0.1");
    assert!(!panel.call(&viewer, "GET players", &json!({})).text().contains("127.0."));

    let commands = [
        "set lock \"set g_password later-one\"",
        "filtercmd password == \"whistle\" drop",
        "admin after 1h set g_password later-one",
        "admin timers",
        "ref_pwd",
        "help ref_pwd",
        "cvarlist ref",
        "vstr ref_pwd",
        "sv_adminToken",
        "set rconPassword hunter2",
    ];
    let mut shown = commands.map(|command| panel.command(command)).concat();
    shown.extend(["settings", "log", "bans", "status"].map(|path| panel.get(path).to_string()));
    let last = panel.get("status")["last_event"].as_u64().unwrap();
    shown.extend(panel.events(OWNER, 0).take(last as usize).map(|event| event.to_string()));
    for secret in secrets {
        assert!(
            !shown.contains(secret),
            "{secret} is in: {:?}",
            shown.split_inclusive(['\n', '}']).find(|it| it.contains(secret))
        );
    }
}
