//! An ioq3ded on loopback, and clients on sockets to it.

use std::fs::{self, File};
use std::io::Write;
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use q3_client::{Client, Config, Phase};
use q3_net::connectionless::Request;
use q3_testkit::{BASEOA, IOQ3DED, OPENARENA};
use tempfile::TempDir;

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, PartialEq)]
pub enum Game {
    /// OpenArena's native module.
    Native,
    /// ioquake3's `qagame.qvm`, in the mod folder `qvm`.
    Bytecode,
}

pub struct Server {
    process: Child,
    home: TempDir,
    pub address: SocketAddr,
    peers: Vec<(Client, UdpSocket)>,
    start: Instant,
}

impl Server {
    pub fn start(game: Game, settings: &[(&str, &str)]) -> Self {
        Self::start_in(TempDir::new().unwrap(), game, settings)
    }

    pub fn start_in(home: TempDir, game: Game, settings: &[(&str, &str)]) -> Self {
        let address = UdpSocket::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let port = address.port().to_string();
        let mut all = vec![
            ("dedicated", "1"),
            ("net_enabled", "1"),
            ("net_ip", "127.0.0.1"),
            ("net_port", &port),
            ("sv_master1", ""),
            ("sv_master2", ""),
            ("com_basegame", BASEOA),
            ("fs_basepath", OPENARENA),
            ("fs_homepath", home.path().to_str().unwrap()),
            ("sv_pure", "0"),
            ("sv_floodProtect", "0"),
            ("bot_enable", "0"),
        ];
        if game == Game::Bytecode {
            let qvm = q3_testkit::qagame_qvm();
            q3_testkit::write_pk3(&home.path().join("qvm/zz.pk3"), &[("vm/qagame.qvm", &qvm)]);
            all.push(("fs_game", "qvm"));
        }
        let log = File::create(home.path().join("console.log")).unwrap();
        let process = Command::new(IOQ3DED)
            .args(all.iter().chain(settings).flat_map(|&(name, value)| {
                ["+set", name, if value.is_empty() { "\"\"" } else { value }]
            }))
            .args(["+map", "oa_dm1"])
            .env("HOME", home.path())
            .stdin(Stdio::piped())
            .stdout(log.try_clone().unwrap())
            .stderr(log)
            .spawn()
            .unwrap_or_else(|error| panic!("{IOQ3DED}: {error}; install ioquake3-server"));
        let mut server = Self { process, home, address, peers: Vec::new(), start: Instant::now() };
        server.console("echo ready-for-clients");
        server.until("the server is up", |server| server.log().contains("ready-for-clients"));
        server
    }

    pub fn home(&self) -> &Path {
        self.home.path()
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.home().join("console.log")).unwrap()).into_owned()
    }

    pub fn console(&mut self, line: &str) {
        let stdin = self.process.stdin.as_mut().unwrap();
        stdin.write_all(format!("{line}\n").as_bytes()).unwrap();
    }

    fn socket(&self, host: u8) -> UdpSocket {
        let socket = UdpSocket::bind((Ipv4Addr::new(127, 0, 0, host), 0)).unwrap();
        socket.connect(self.address).unwrap();
        socket
    }

    /// The first datagram that answers `request`.
    pub fn ask(&self, request: &Request) -> Vec<u8> {
        let socket = self.socket(1);
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        socket.send(&request.to_packet()).unwrap();
        let mut buffer = [0; 16384];
        let length = socket.recv(&mut buffer).unwrap();
        buffer[..length].to_vec()
    }

    /// Starts a client, and returns its index.
    pub fn connect(&mut self, config: Config) -> usize {
        let socket = self.socket(self.peers.len() as u8 + 2);
        socket.set_nonblocking(true).unwrap();
        self.peers.push((Client::new(config), socket));
        self.peers.len() - 1
    }

    /// Starts a client and waits until it is in the world.
    pub fn join(&mut self, config: Config) -> usize {
        let index = self.connect(config);
        self.until_client(index, "it is in the world", |client| client.phase() == Phase::Active);
        index
    }

    pub fn client(&mut self, index: usize) -> &mut Client {
        &mut self.peers[index].0
    }

    /// Runs every client until `done`. Any error of a client fails the test.
    pub fn until(&mut self, what: &str, mut done: impl FnMut(&mut Self) -> bool) {
        let deadline = Instant::now() + PATIENCE;
        let mut buffer = [0; 16384];
        while !done(self) {
            if Instant::now() > deadline || self.process.try_wait().unwrap().is_some() {
                let states: Vec<_> = self
                    .peers
                    .iter()
                    .map(|(c, _)| (c.phase(), c.ending(), c.prints().last()))
                    .collect();
                panic!("waited in vain until {what}: {states:?}\n{}", self.log());
            }
            sleep(Duration::from_millis(4));
            for (client, socket) in &mut self.peers {
                while let Ok(length) = socket.recv(&mut buffer) {
                    client.receive(self.start.elapsed(), &buffer[..length]).unwrap();
                }
                while let Some(datagram) = client.poll(self.start.elapsed()) {
                    socket.send(datagram).unwrap();
                }
            }
        }
    }

    pub fn until_client(
        &mut self,
        index: usize,
        what: &str,
        mut done: impl FnMut(&Client) -> bool,
    ) {
        self.until(what, |server| done(server.client(index)));
    }

    /// Waits until the client has run a server command that holds `text`.
    pub fn until_told(&mut self, index: usize, text: &str) {
        self.until_client(index, text, |client| {
            client.view().commands().iter().any(|command| command.to_string().contains(text))
        });
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
