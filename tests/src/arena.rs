//! A running server, its clients, and the network between them.

use std::collections::VecDeque;
use std::net::{Ipv4Addr, SocketAddr};
use std::ops::{Index, IndexMut};
use std::rc::Rc;
use std::time::Duration;

use q3_base::ByteSlice;
use q3_client::{Client, CommandTiming, Config, Phase, PureChecksums, PureSource};
use q3_cvar::Origin;
use q3_fs::{FileSystem, Layout};
use q3_server::settings::{FS_GAME, MAPNAME};
use q3_server::{Event, MatchEventKind, Server};
use q3_testkit::{BASEOA, OPENARENA};
use q3_tv::{Source, Station, Tv};
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

use crate::{Log, Setup, millis, seconds};

/// Which of an arena's players.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PlayerId(pub usize);

/// A client and where it is.
pub struct Player {
    /// The client.
    pub client: Client,
    /// Its address, which a test may change as a router would.
    pub address: SocketAddr,
    /// Whether it talks to the TV port.
    pub is_viewer: bool,
}

/// Decides whether a datagram to or from an address is lost.
pub type Filter = Box<dyn FnMut(SocketAddr, &[u8]) -> bool>;

/// What happens to datagrams on their way.
pub struct Network {
    /// The time from one end to the other.
    pub latency: Duration,
    /// The chance of being lost, in each direction.
    pub loss: f64,
    /// Loses the server's datagrams for which it gives true.
    pub lose_from_server: Option<Filter>,
    random: StdRng,
    in_flight: VecDeque<Datagram>,
}

struct Datagram {
    arrives: Duration,
    is_for_server: bool,
    /// The end that is not the server.
    peer: SocketAddr,
    bytes: Vec<u8>,
}

impl Network {
    fn send(&mut self, now: Duration, is_for_server: bool, peer: SocketAddr, bytes: &[u8]) {
        let is_filtered =
            !is_for_server && self.lose_from_server.as_mut().is_some_and(|lose| lose(peer, bytes));
        if !is_filtered && !self.random.random_bool(self.loss) {
            self.in_flight.push_back(Datagram {
                arrives: now + self.latency,
                is_for_server,
                peer,
                bytes: bytes.into(),
            });
        }
    }
}

/// A server under test. Indexing it by [`PlayerId`] gives a client.
pub struct Arena {
    /// The server.
    pub server: Server,
    /// Its TV port, once that has been opened.
    pub station: Option<Station>,
    /// Everyone who has been added.
    pub players: Vec<Player>,
    /// The network.
    pub network: Network,
    /// What the server sent to addresses where there is no player.
    pub strays: Vec<(SocketAddr, Vec<u8>)>,
    /// What the server has asked of the program around it.
    pub events: Vec<Event>,
    /// What has happened in the match, but for what the game has printed.
    pub match_events: Vec<MatchEventKind>,
    /// Why clients could not use what they received.
    pub client_errors: Vec<(PlayerId, q3_client::Error)>,
    /// The server's log.
    pub log: Log,
    /// Its files. They must outlive the server, so this comes last.
    pub setup: Setup,
    server_due: Option<Duration>,
}

impl Arena {
    pub(crate) fn new(server: Server, setup: Setup, log: Log) -> Self {
        let network = Network {
            latency: millis(10),
            loss: 0.0,
            lose_from_server: None,
            random: StdRng::seed_from_u64(1),
            in_flight: VecDeque::new(),
        };
        let (players, strays, events, match_events, client_errors) = Default::default();
        let mut arena = Self {
            server,
            station: None,
            players,
            network,
            strays,
            events,
            match_events,
            client_errors,
            log,
            setup,
            server_due: None,
        };
        arena.advance_server();
        arena
    }

    /// The time.
    pub fn now(&self) -> Duration {
        self.setup.clock.0.get()
    }

    /// A pure client at full rate that runs commands as late as the real one does.
    pub fn config(&self, name: &str) -> Config {
        let config =
            Config::new(name, self.players.len() as u64 + 1).with("rate", 90_000).with("snaps", 40);
        Config {
            pure: Some(self.pure_source()),
            command_timing: CommandTiming::AfterSnapshots(2),
            ..config
        }
    }

    /// The checksums of a client that has the server's pk3s.
    fn pure_source(&self) -> PureSource {
        let layout = Layout {
            base_paths: vec![OPENARENA.into()],
            home_path: self.setup.home().into(),
            base_game: BASEOA.into(),
            extra_base_game: Default::default(),
            game: self.server.cvars().get(FS_GAME).into(),
        };
        Rc::new(move |feed| {
            let files = FileSystem::open(layout.clone()).expect("the server's layout");
            let checksum = |name| {
                files
                    .peek(name)
                    .ok()
                    .and_then(|file| Some(file.pak()?.pure_checksum(feed)))
                    .unwrap_or(0)
            };
            let (cgame, ui) = (checksum("vm/cgame.qvm"), checksum("vm/ui.qvm"));
            PureChecksums {
                cgame,
                ui,
                referenced: if cgame == ui { vec![ui] } else { vec![cgame, ui] },
            }
        })
    }

    /// Adds a client on an internet address of its own. It connects as time passes.
    pub fn add(&mut self, config: Config) -> PlayerId {
        let host =
            Ipv4Addr::from_bits(Ipv4Addr::new(198, 18, 0, 1).to_bits() + self.players.len() as u32);
        self.add_at(config, (host, 27960).into())
    }

    /// Adds a client on this address.
    pub fn add_at(&mut self, config: Config, address: SocketAddr) -> PlayerId {
        self.players.push(Player { client: Client::new(config), address, is_viewer: false });
        PlayerId(self.players.len() - 1)
    }

    /// Opens the TV port, as the program does when `sv_tvPort` is set.
    pub fn open_tv(&mut self, source: Source) {
        let settings = self.server.with_feature(|tv: &mut Tv, desk| tv.open_line(&desk.env.cvars));
        let (settings, clock) = (settings.expect("a usual feature"), self.setup.clock.clone());
        let station = Station::new(source, &settings, Box::new(clock), [7; 32]);
        self.station = Some(station.expect("the server's own files"));
        self.advance_server();
    }

    /// Adds a client that connects to the TV port as time passes.
    pub fn add_viewer(&mut self, config: Config) -> PlayerId {
        let viewer = self.add(config);
        self.players[viewer.0].is_viewer = true;
        viewer
    }

    /// Adds a client and waits until it is in the world.
    #[track_caller]
    pub fn join(&mut self, config: Config) -> PlayerId {
        let player = self.add(config);
        self.run_until("the client is in the world", |arena| {
            matches!(arena[player].phase(), Phase::Active | Phase::Ended)
        });
        assert_eq!(self[player].ending(), None);
        player
    }

    /// Runs a command at once and gives its output, then runs whatever that has queued.
    pub fn console(&mut self, line: &str) -> String {
        let output = self.server.run_command(line.as_bytes(), Origin::CONSOLE);
        self.advance_server();
        output.to_str_lossy().into()
    }

    /// Types a line on the console, and runs it as far as its first `wait`.
    pub fn type_line(&mut self, line: &str) {
        self.server.submit(line.as_bytes());
        self.advance_server();
    }

    /// Hands the server a connectionless packet, and gives the text of its immediate answers.
    pub fn query(&mut self, from: SocketAddr, text: impl AsRef<[u8]>) -> Vec<String> {
        self.server.receive(from, &[b"\xff\xff\xff\xff", text.as_ref()].concat(), self.now());
        let outbox = self.server.outbox();
        let answers = outbox
            .iter()
            .filter(|(to, _)| *to == from)
            .map(|(_, bytes)| bytes[4..].to_str_lossy().into())
            .collect();
        self.advance_server();
        answers
    }

    /// A cvar's value, or nothing if there is no such cvar.
    pub fn cvar(&self, name: &str) -> String {
        self.server.cvars().value(name).map(|value| value.text().to_string()).unwrap_or_default()
    }

    /// The running map.
    pub fn map(&self) -> String {
        self.server.cvars().get(MAPNAME).to_string()
    }

    /// Lets time pass.
    pub fn run_for(&mut self, time: Duration) {
        let end = self.now() + time;
        while self.now() < end {
            self.step(end);
        }
    }

    /// Lets time pass until `is_done`, for at most two minutes.
    #[track_caller]
    pub fn run_until(&mut self, goal: &str, mut is_done: impl FnMut(&mut Self) -> bool) {
        let end = self.now() + seconds(120);
        while !is_done(self) {
            assert!(self.now() < end, "gave up waiting until {goal}");
            self.step(end);
        }
    }

    /// Moves the clock on without letting anything run, as if the machine had been suspended.
    pub fn jump(&mut self, time: Duration) {
        self.setup.clock.0.set(self.now() + time);
    }

    /// Checks that everyone is in the world, and that no client has had anything to complain of.
    #[track_caller]
    pub fn assert_all_playing(&self) {
        assert_eq!(self.client_errors, []);
        for (index, Player { client, .. }) in self.players.iter().enumerate() {
            assert_eq!((client.phase(), client.ending()), (Phase::Active, None), "player {index}");
        }
    }

    /// Goes to the next moment at which something happens, and makes it happen.
    fn step(&mut self, limit: Duration) {
        let polls = self.players.iter().filter_map(|player| player.client.next_poll());
        let arrival = self.network.in_flight.front().map(|datagram| datagram.arrives);
        let now =
            polls.chain(arrival).chain(self.server_due).fold(limit, Duration::min).max(self.now());
        self.setup.clock.0.set(now);

        while let Some(datagram) =
            self.network.in_flight.pop_front_if(|datagram| datagram.arrives <= now)
        {
            self.deliver(datagram, now);
        }
        for Player { client, address, .. } in &mut self.players {
            while let Some(bytes) = client.poll(now) {
                self.network.send(now, true, *address, bytes);
            }
        }
        self.advance_server();
    }

    fn deliver(&mut self, Datagram { is_for_server, peer, bytes, .. }: Datagram, now: Duration) {
        let is_viewer = || self.players.iter().any(|it| it.address == peer && it.is_viewer);
        if let Some(station) = self.station.as_mut().filter(|_| is_for_server && is_viewer()) {
            station.env().catch_up();
            station.receive(peer, &bytes);
        } else if is_for_server {
            self.server.receive(peer, &bytes, now);
        } else if let Some(index) = self.players.iter().rposition(|player| player.address == peer) {
            self.client_errors.extend(
                self.players[index]
                    .client
                    .receive(now, &bytes)
                    .err()
                    .map(|error| (PlayerId(index), error)),
            );
        } else {
            self.strays.push((peer, bytes));
        }
    }

    fn advance_server(&mut self) {
        self.server_due = self.server.advance();
        let now = self.now();
        self.server
            .outbox()
            .iter()
            .for_each(|(to, bytes)| self.network.send(now, false, to, bytes));
        self.server.outbox().clear();
        self.events.extend(std::iter::from_fn(|| self.server.next_event()));
        let kinds = std::iter::from_fn(|| self.server.next_match_event()).map(|event| event.kind);
        self.match_events.extend(kinds.filter(|it| !matches!(it, MatchEventKind::Printed { .. })));
        self.advance_station();
    }

    fn advance_station(&mut self) {
        let (now, Some(station)) = (self.now(), &mut self.station) else { return };
        station.env().catch_up();
        station.reports.drain(..).for_each(|report| Tv::hear(&mut self.server, report));
        let tv = self.server.feature::<Tv>().expect("a usual feature");
        tv.take_orders(usize::MAX).for_each(|order| station.obey(order));
        let due = station.advance();
        let due = if station.reports.is_empty() { due } else { now };
        self.server_due = self.server_due.into_iter().chain([due]).min();
        station.outbox().iter().for_each(|(to, bytes)| self.network.send(now, false, to, bytes));
        station.outbox().clear();
    }
}

impl Index<PlayerId> for Arena {
    type Output = Client;

    fn index(&self, player: PlayerId) -> &Client {
        &self.players[player.0].client
    }
}

impl IndexMut<PlayerId> for Arena {
    fn index_mut(&mut self, player: PlayerId) -> &mut Client {
        &mut self.players[player.0].client
    }
}
