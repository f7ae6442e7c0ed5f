//! Reporting to a sidecar.

use super::mock::Mock;
use super::*;

#[test]
fn the_sidecar_hears_of_readiness_health_players_the_map_and_the_end() {
    let (home, sidecar) = (Home::new(), Mock::start(&[]));
    let mut command = home.command(&[], FOR_PLAYERS);
    let mut server =
        Running::start(command.env("AGONES_SDK_HTTP_PORT", sidecar.address.port().to_string()));
    let game = server.address();
    let until = |last: &str| {
        let mut news = Vec::new();
        loop {
            match sidecar.next() {
                (request, _) if request == last => return news,
                (request, _) if request == "POST /health" => {}
                (request, body) => news.push(format!("{request} {body}")),
            }
        }
    };
    let players = |count| {
        [
            format!(r#"PUT /metadata/label {{"key":"players","value":"{count}"}}"#),
            format!(r#"PATCH /v1beta1/counters/players {{"capacity":"8","count":"{count}"}}"#),
        ]
    };
    assert_eq!(sidecar.next().0, "POST /health");
    let first = until("POST /ready");
    assert_eq!(first[0], r#"PUT /metadata/label {"key":"map","value":"oa_dm1"}"#);
    assert_eq!(first[1..], players(0));
    let _player = Player::join(game, "Sarge");
    assert_eq!(until("POST /allocate"), players(1));
    server.type_line("kickall");
    assert_eq!(until("POST /ready"), players(0));
    server.type_line("quit");
    assert!(until("POST /shutdown").is_empty());
    server.exits_with(0);
}
