//! Webhooks.

use super::mock::Mock;
use super::*;

fn start(home: &Home, urls: String, commands: &str) -> (Running, SocketAddr) {
    let mut command = home.command(
        &[],
        &format!("+set sv_floodProtect 0 +set sv_hostname Pit {commands} {FOR_PLAYERS}"),
    );
    let mut server = Running::start(command.env("Q3_SV_ADMINWEBHOOK", urls));
    let game = server.address();
    (server, game)
}

#[test]
fn by_default_discord_gets_joins_and_results_as_text_despite_a_dead_listener() {
    let (home, mock, dead) =
        (Home::new(), Mock::start(&[]), TcpListener::bind("127.0.0.1:0").unwrap());
    let urls = format!("http://{}/ http://{}/hook?a=b", dead.local_addr().unwrap(), mock.address);
    let (mut server, game) = start(&home, urls, "+set sv_adminWebhookFormat discord");
    let mut player = Player::join(game, AWKWARD);
    speak(&mut player, "say hello");
    player.play(4);
    server.type_line("map oa_dm2");
    let name = "\\<img src=x\\>@\u{200b}everyone'\\*\\*";
    let message = |content: String| {
        (
            "POST /hook?a=b".into(),
            json!({ "content": content, "allowed_mentions": { "parse": [] }, "flags": 4 }),
        )
    };
    assert_eq!(mock.next(), message(format!("**{name}** joined Pit on oa\\_dm1 (1 playing)")));
    assert_eq!(mock.next(), message(format!("**oa\\_dm1** on Pit was cut short: {name} 0")));
}

#[test]
fn a_listener_gets_nothing_private_is_tried_again_and_is_told_what_it_missed() {
    let (home, mock) = (Home::new(), Mock::start(&[503, 200, 400]));
    let (mut server, game) = start(
        &home,
        format!("http://{}/secret-path", mock.address),
        "+set sv_adminWebhookEvents join,chat,admin",
    );
    let mut player = Player::join(game, "Sarge");
    for command in ["say refused", "say_team private", "tell 0 private", "say taken"] {
        speak(&mut player, command);
    }
    server.type_line("admin after 1h quit; admin ban sarge 1h");
    let bodies = [(); 6].map(|()| mock.next().1);
    assert_eq!(
        bodies.each_ref().map(|it| it["type"].as_str().unwrap()),
        ["join", "join", "chat", "missed", "chat", "admin"]
    );
    assert_eq!(
        [&bodies[3]["count"], &bodies[4]["text"], &bodies[5]["action"]],
        [&json!(1), &json!("taken"), &json!("ban")]
    );
    assert!(!json!(bodies).to_string().contains("127.0."));
    assert!(!server.expect("failed: 400").contains("secret-path"));
}
