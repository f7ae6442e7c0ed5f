//! A bare HTTP client, and a player on a real socket.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream, UdpSocket};
use std::time::{Duration, Instant};

use q3_client::{Client, Config, Phase};

use crate::harness::{Home, PATIENCE, Running, eventually};

/// A server with its HTTP port open.
pub struct Site {
    pub server: Running,
    pub game: SocketAddr,
    pub web: SocketAddr,
}

pub struct Answer {
    pub status: u16,
    /// The headers, in lower case.
    pub head: String,
    pub body: Vec<u8>,
}

impl Answer {
    pub fn text(&self) -> &str {
        str::from_utf8(&self.body).unwrap()
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.head.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }
}

impl Site {
    /// Starts a server with `commands`, which must load a map, and waits until it is healthy.
    pub fn start(home: &Home, commands: &str) -> Self {
        let mut server = home.start(commands);
        let game = server.address();
        // Another test may take the port between the look and the server's turn.
        let web = eventually(|| {
            let free = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
            server.type_line(&format!("sv_httpPort {}", free.port()));
            server.expect(&free.to_string()).contains("Serving HTTP").then_some(free)
        });
        let site = Self { server, game, web };
        site.await_status("/healthz", 200);
        site
    }

    pub fn connect(&self) -> TcpStream {
        let stream = TcpStream::connect(self.web).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream
    }

    /// Sends a request, given as its method, its path and any headers, and reads nothing yet.
    pub fn send(&self, method: &str, path: &str, headers: &str) -> TcpStream {
        let mut stream = self.connect();
        let head =
            format!("{method} {path} HTTP/1.1\r\nhost: x\r\nconnection: close\r\n{headers}\r\n");
        // A server that turns it away may have closed already.
        let _ = stream.write_all(head.as_bytes());
        stream
    }

    pub fn get(&self, path: &str) -> Answer {
        answer(self.send("GET", path, ""))
    }

    #[track_caller]
    pub fn await_status(&self, path: &str, status: u16) -> Answer {
        eventually(|| Some(self.get(path)).filter(|answer| answer.status == status))
    }

    /// The value of one series.
    pub fn metric(&self, series: &str) -> f64 {
        let metrics = self.await_status("/metrics", 200);
        let value =
            metrics.text().lines().find_map(|it| it.strip_prefix(series)?.strip_prefix(' '));
        value.unwrap_or_else(|| panic!("no {series} in {}", metrics.text())).parse().unwrap()
    }

    /// Runs a line on the console, and waits until the web server has heard of its effect.
    pub fn run(&mut self, line: &str) {
        self.server.type_line(&format!("{line}; wait 3; echo line done"));
        self.server.expect("line done");
    }
}

/// All that comes until the connection ends. The status is 0 if that is not an answer.
pub fn answer(mut stream: TcpStream) -> Answer {
    let mut bytes = Vec::new();
    let _ = stream.read_to_end(&mut bytes);
    let end = bytes.windows(4).position(|it| it == b"\r\n\r\n").map_or(0, |at| at + 4);
    let head = String::from_utf8_lossy(&bytes[..end]).to_lowercase();
    let status = head.split(' ').nth(1).map_or(0, |status| status.parse().unwrap());
    Answer { status, head, body: bytes.split_off(end) }
}

/// A player. It needs `sv_pure 0`, and acts only during [`Player::play_until`].
pub struct Player {
    pub client: Client,
    socket: UdpSocket,
    start: Instant,
}

impl Player {
    pub fn join(server: SocketAddr, name: &str) -> Self {
        Self::join_with(server, name, "")
    }

    pub fn join_with(server: SocketAddr, name: &str, password: &str) -> Self {
        let socket = UdpSocket::bind((server.ip(), 0)).unwrap();
        socket.connect(server).unwrap();
        socket.set_read_timeout(Some(Duration::from_millis(8))).unwrap();
        let seed = socket.local_addr().unwrap().port().into();
        let config = Config::new(name, seed).openarena().with("password", password);
        let client = Client::new(Config { scripted: true, ..config });
        let mut player = Self { client, socket, start: Instant::now() };
        player.play_until(|client| client.phase() == Phase::Active);
        player
    }

    #[track_caller]
    pub fn play_until(&mut self, mut is_done: impl FnMut(&Client) -> bool) {
        let (mut datagram, end) = ([0; 2048], Instant::now() + PATIENCE);
        while !is_done(&self.client) {
            assert!(Instant::now() < end && self.client.ending().is_none(), "it did not happen");
            while let Some(bytes) = self.client.poll(self.start.elapsed()) {
                self.socket.send(bytes).unwrap();
            }
            if let Ok(length) = self.socket.recv(&mut datagram) {
                self.client.receive(self.start.elapsed(), &datagram[..length]).unwrap();
            }
        }
    }

    /// Plays for this many more snapshots.
    pub fn play(&mut self, snapshots: u64) {
        let goal = self.client.stats().snapshots + snapshots;
        self.play_until(|client| client.stats().snapshots >= goal);
    }
}
