//! The handshake and the client links, on a port that has no game.

use std::cell::RefCell;
use std::net::SocketAddr;
use std::rc::Rc;
use std::time::Duration;

use q3_abi::PlayerState;
use q3_client::{Client, Config, Phase};
use q3_net::connectionless::is_connectionless;
use q3_net::{AreaMask, SnapshotFlags};
use q3_server::{
    Clients, Configstrings, Door, Env, Feature, Frame, FrameNum, Gamestate, History, Knock, Moment,
    Onlooker, Outputs, Seat, Selection, Step, Terms, View,
};
use q3_tests::{Arena, Puppet, millis};

/// Keeps what a client needs of the latest frame.
#[derive(Clone, Default)]
struct Camera(Rc<RefCell<Option<(Terms, Configstrings, i32)>>>);

impl Onlooker for Camera {
    fn oldest_needed(&self, _: &Env) -> Option<FrameNum> {
        Some(FrameNum::MAX)
    }

    fn see(&mut self, frame: &mut Frame<'_>) {
        let configstrings = frame.gamestate().configstrings.clone();
        self.0.replace(Some((frame.terms().clone(), configstrings, frame.time())));
    }
}

impl Feature for Camera {
    fn onlooker(&mut self) -> Option<&mut dyn Onlooker> {
        Some(self)
    }
}

struct Port {
    door: Door,
    clients: Clients,
    outputs: Outputs,
    history: History,
    camera: Camera,
}

impl Port {
    fn receive(&mut self, arena: &mut Arena, from: SocketAddr, datagram: &[u8]) {
        let Self { door, clients, outputs, history, camera } = self;
        let (env, features) = arena.server.lend();
        let Some((terms, configstrings, _)) = &*camera.0.borrow() else { return };
        if is_connectionless(datagram) {
            if let Some(Knock::Connect(who)) =
                door.receive(env, outputs, Some(&clients.slots), from, datagram)
                && let Some(seat) =
                    Seat::find(env, &mut outputs.outbox, &clients.slots, features, &who)
            {
                clients.seat(env, outputs, seat.number(), who);
                clients.welcome(env, outputs, seat.number());
            }
            return;
        }
        let (number, mut buffer) = (clients.sender_of(from, datagram).unwrap(), Vec::new());
        let mut message = clients.open(number, from, datagram, env.now(), &mut buffer).unwrap();
        while let Some(step) = message.next_step(clients, env, terms) {
            match step {
                Step::NeedsGamestate => {
                    let gamestate = Gamestate {
                        checksum_feed: terms.checksum_feed,
                        configstrings,
                        history,
                        client: None,
                    };
                    clients.send_gamestate(env, &mut outputs.outbox, number, gamestate).unwrap();
                }
                Step::Enter(input) => _ = clients.enter(env, outputs, number, input),
                _ => {}
            }
        }
    }

    fn send_frame(&mut self, arena: &mut Arena) {
        let (env, _) = arena.server.lend();
        let time = self.camera.0.borrow().as_ref().map_or(0, |(.., time)| *time);
        self.history.record(
            std::iter::empty(),
            self.clients.oldest_frame_needed().unwrap_or(FrameNum::MAX),
        );
        let selection = Selection { frame: self.history.frame(), ..Selection::default() };
        let player = PlayerState { view_height: 42, ..PlayerState::default() };
        let view_of = &mut |_| View { player, selection, hidden_areas: AreaMask::new(&[]) };
        let (due_at, flags, history) = (env.now(), SnapshotFlags::empty(), &mut self.history);
        self.clients.send_frame(
            env,
            &mut self.outputs.outbox,
            Moment { due_at, time, flags, history, view_of },
        );
    }

    /// Lets a client try this port for a while.
    fn visit(&mut self, arena: &mut Arena, from: SocketAddr, time: Duration) -> Client {
        let (mut client, end) = (Client::new(Config::new("Viewer", 1)), arena.now() + time);
        while arena.now() < end {
            arena.run_for(millis(50));
            while let Some(datagram) = client.poll(arena.now()) {
                self.receive(arena, from, datagram);
            }
            self.send_frame(arena);
            for (_, datagram) in self.outputs.outbox.iter().filter(|(to, _)| *to == from) {
                client.receive(arena.now(), datagram).unwrap();
            }
            self.outputs.outbox.clear();
        }
        client
    }
}

#[test]
fn a_second_port_has_its_own_slots_and_the_same_bans() {
    let camera = Camera::default();
    let mut arena = Puppet::default().setup().feature(camera.clone()).command("map 1").start();
    let (door, (clients, outputs, history)) =
        (Door::new(arena.server.lend().0), Default::default());
    let mut port = Port { door, clients, outputs, history, camera };
    port.clients.slots.resize(2);

    let viewer = port.visit(&mut arena, "203.0.113.1:1".parse().unwrap(), millis(1500));
    assert_eq!(viewer.phase(), Phase::Active);
    assert_eq!(viewer.snapshot().unwrap().player.view_height, 42);
    assert_eq!((arena.server.human_count(), port.outputs.take_match_events().count()), (0, 2));

    arena.console("banaddr 203.0.113.2");
    let banned = port.visit(&mut arena, "203.0.113.2:1".parse().unwrap(), millis(500));
    assert_eq!(banned.prints()[0], "You are banned from this server.\n");
}
