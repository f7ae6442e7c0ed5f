//! The stream of events.

use super::*;

#[test]
fn events_are_numbered_replayed_and_resumed() {
    let home = Home::new();
    let panel = Panel::start(&home, &format!("+set sv_floodProtect 0 {FOR_PLAYERS}"));
    let mut player = Player::join(panel.game, AWKWARD);
    speak(&mut player, "say \"data: <b>\"");
    let summary = |event: Value| format!("{} {}", event["id"], event["type"].as_str().unwrap());
    assert_eq!(
        panel.events(OWNER, 0).take(3).map(summary).collect::<Vec<_>>(),
        ["1 match_start", "2 join", "3 chat"]
    );

    let mut resumed = panel.events(OWNER, 2);
    let chat = resumed.next().unwrap();
    assert_eq!([&chat["player"]["name"], &chat["text"]], [AWKWARD, "data: <b>"]);
    player.client.set_userinfo("name", "Sarge").unwrap();
    speak(&mut player, "kill");
    let mut live: Vec<_> = resumed.by_ref().take(2).map(|it| it["type"].to_string()).collect();
    live.sort();
    assert_eq!(live, ["\"kill\"", "\"rename\""]);
    panel.ok("POST players/0/kick", &json!({}));
    assert_eq!(resumed.take(2).map(summary).collect::<Vec<_>>(), ["6 admin", "7 leave"]);

    // A number from before a restart.
    assert_eq!(
        panel.events(OWNER, 9999).take(2).map(summary).collect::<Vec<_>>(),
        ["0 missed", "1 match_start"]
    );
}

#[test]
fn revoking_a_token_ends_its_stream() {
    let home = Home::new();
    let panel = Panel::start(&home, MAP);
    let stream = panel.events(&panel.token("viewer"), 0);
    panel.command("admin token revoke a-viewer");
    assert!(stream.count() <= 1);
}
