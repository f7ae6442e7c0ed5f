//! The admin port, webhooks and Agones, on real sockets.

mod agones;
mod api;
// These need programs of the host's: Chromium, openssl and curl.
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod browser;
mod events;
mod mock;
mod port;
mod roles;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod tls;
mod webhooks;

use std::io::{BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};

use serde_json::{Value, json};

use crate::harness::{FOR_PLAYERS, Home, MAP, PATIENCE, Running, assert_holds, eventually};
use crate::web::{Answer, Player, answer};

const OWNER: &str = "the-owners-own-long-token";
/// A name that would do harm as markup, in Discord or in a command.
const AWKWARD: &str = "<img src=x>@everyone'**";

/// A server with its admin port open.
struct Panel {
    server: Running,
    game: SocketAddr,
    port: SocketAddr,
}

fn free_address() -> SocketAddr {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap()
}

impl Panel {
    /// The port is set from the start, so that no event is missed, and moved if it is taken.
    fn start(home: &Home, commands: &str) -> Self {
        Self::open(home.start(&format!(
            "+set sv_adminToken {OWNER} +set sv_adminPort {} {commands}",
            free_address().port()
        )))
    }

    fn open(mut server: Running) -> Self {
        let game = server.address();
        let port = eventually(|| {
            let line = server.expect("127.0.0.1:");
            if line.contains("stays shut") {
                server.type_line(&format!("sv_adminPort {}", free_address().port()));
            }
            line.split_once("console is at http")?.1.split('/').nth(2)?.parse().ok()
        });
        Self { server, game, port }
    }

    /// Sends a request such as `GET status`, and reads nothing yet. HTTP/1.0 spares us chunks.
    fn send(&self, token: &str, request: &str, headers: &str, body: &str) -> TcpStream {
        let (method, path) = request.split_once(' ').unwrap();
        let token = if token.is_empty() {
            String::new()
        } else {
            format!("authorization: Bearer {token}\r\n")
        };
        let mut stream = TcpStream::connect(self.port).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        let length = body.len();
        let text = format!(
            "{method} /api/v1/{path} HTTP/1.0\r\n{token}{headers}content-length: {length}\r\n\r\n{body}"
        );
        stream.write_all(text.as_bytes()).unwrap();
        stream
    }

    fn call(&self, token: &str, request: &str, body: &Value) -> Answer {
        answer(self.send(token, request, "", &body.to_string()))
    }

    /// The owner's request, which must succeed.
    #[track_caller]
    fn ok(&self, request: &str, body: &Value) -> Value {
        let answer = self.call(OWNER, request, body);
        assert_eq!(answer.status, 200, "{request}: {}", answer.text());
        serde_json::from_slice(&answer.body).unwrap()
    }

    #[track_caller]
    fn get(&self, path: &str) -> Value {
        self.ok(&format!("GET {path}"), &json!({}))
    }

    #[track_caller]
    fn command(&self, command: &str) -> String {
        self.ok("POST command", &json!({ "command": command }))["output"].as_str().unwrap().into()
    }

    /// A new token, named after its role.
    fn token(&self, role: &str) -> String {
        self.command(&format!("admin token add a-{role} {role}")).lines().last().unwrap().into()
    }

    /// The data of the events that follow number `last`.
    fn events(&self, token: &str, last: u64) -> impl Iterator<Item = Value> + use<> {
        let stream = self.send(token, "GET events", &format!("last-event-id: {last}\r\n"), "");
        let mut lines = BufReader::new(stream).lines().map_while(Result::ok);
        assert_holds(&lines.next().unwrap(), " 200 ");
        lines.filter_map(|line| Some(serde_json::from_str(line.strip_prefix("data: ")?).unwrap()))
    }
}

/// Has a player send a command, and waits until the server has it.
fn speak(player: &mut Player, command: &str) {
    player.client.command(command).unwrap();
    player.play_until(|client| client.unacknowledged_commands() == 0);
}
