//! The UDP sockets: one for each address family, and at times one more for IPv6 LAN scans.

#[cfg(target_os = "linux")]
mod address;
#[cfg(target_os = "linux")]
mod batched;
#[cfg(target_os = "linux")]
mod control;
mod interfaces;
mod plan;
#[cfg(any(not(target_os = "linux"), test))]
mod portable;
#[cfg(target_os = "linux")]
mod sources;
#[cfg(target_os = "linux")]
mod steering;

use std::net::{SocketAddr, UdpSocket};
use std::task::Context;
use std::time::Duration;

use q3_cvar::Cvars;
use tracing::{info, warn};

#[cfg(target_os = "linux")]
use self::batched::Socket;
pub use self::interfaces::Interfaces;
pub use self::plan::{BindError, FIRST_UNPRIVILEGED_PORT, Plan};
#[cfg(not(target_os = "linux"))]
use self::portable::Socket;
use crate::clock::since_1970;

/// The longest message that any Quake III engine reads. Longer datagrams are dropped.
const MAX_DATAGRAM: usize = 16 * 1024;
/// The datagrams read from a socket before the server may run what is due. It is two from each of
/// 64 players, and about a millisecond's work at worst, so a flood cannot hold up a frame.
const MAX_PER_WAKE: usize = 128;
/// A failure to send usually repeats with every packet, so it is reported only this often.
const COMPLAINT_INTERVAL: Duration = Duration::from_secs(60);

/// A datagram that has arrived.
#[derive(Clone, Copy, Debug)]
pub struct Datagram<'a> {
    pub from: SocketAddr,
    pub bytes: &'a [u8],
    /// How long it waited in the system's queue, where the system tells.
    pub age: Duration,
}

/// What one round of reading found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Traffic {
    /// There was nothing.
    Nothing,
    /// There were datagrams, and all have been read.
    Drained,
    /// Reading stopped at the limit.
    Backlog,
}

impl Traffic {
    fn of(count: usize) -> Self {
        match count {
            0 => Self::Nothing,
            1..MAX_PER_WAKE => Self::Drained,
            _ => Self::Backlog,
        }
    }
}

struct Port {
    socket: Socket,
    /// The family that it sends to, if it sends.
    sends_ipv6: Option<bool>,
    /// Whether there may be something to read.
    ready: bool,
}

/// The open sockets.
#[derive(Default)]
pub struct Network {
    ports: Vec<Port>,
    plan: Plan,
    addresses: Vec<SocketAddr>,
    next_complaint: Duration,
}

impl Network {
    /// Opens the sockets of `plan`. One family is enough, unless the other's port is in use.
    pub fn open(mut plan: Plan) -> Result<Self, BindError> {
        let (mut ports, mut addresses) = (Vec::new(), Vec::new());
        for listener in &mut plan.listeners {
            let family = listener.family;
            let scan_group = plan.scan_group.as_ref().filter(|_| family.is_ipv6);
            let wrap = |socket: UdpSocket| {
                let scans =
                    scan_group.map(|group| group.join(&socket)?.map(Socket::new).transpose());
                Ok((Socket::separate_input(socket)?, scans))
            };
            let ((socket, scans), address) = match listener.open(wrap) {
                Ok(opened) => opened,
                Err(error) if ports.is_empty() || error.is_port_in_use() => return Err(error),
                Err(error) => {
                    warn!("{error}; serving IPv4 only");
                    continue;
                }
            };
            info!("Opening {} socket: {address}", family.label);
            addresses.push(address);
            ports.push(Port { socket, sends_ipv6: Some(family.is_ipv6), ready: true });
            match scans {
                Some(Ok(Some(socket))) => {
                    ports.push(Port { socket, sends_ipv6: None, ready: true })
                }
                Some(Err(error)) => warn!("IPv6 LAN scans will not find this server: {error}"),
                Some(Ok(None)) | None => {}
            }
        }
        if ports.is_empty() {
            warn!("{}", plan::NO_FAMILY);
        }
        Ok(Self { ports, plan, addresses, next_complaint: Duration::ZERO })
    }

    /// Closes the sockets, and gives the plan that would open them again.
    pub fn close(&mut self) -> Plan {
        std::mem::take(self).plan
    }

    /// Whether these are the sockets that `wanted` asks for.
    pub fn satisfies(&self, wanted: &Plan) -> bool {
        self.plan.satisfies(wanted)
    }

    /// Where it listens for players.
    pub fn addresses(&self) -> &[SocketAddr] {
        &self.addresses
    }

    /// Shows in the settings which ports were opened.
    pub fn publish_ports(&self, cvars: &mut Cvars) {
        for listener in &self.plan.listeners {
            // Setting it needlessly would drop a value that waits for `net_restart`.
            if cvars.get(listener.family.port) != i32::from(listener.port()) {
                cvars.set(listener.family.port, listener.port().into());
            }
        }
    }

    /// Whether there may be something to read. If not, the task is woken when there is.
    pub fn poll_ready(&mut self, context: &mut Context<'_>) -> bool {
        for port in &mut self.ports {
            port.ready |= port.socket.take_readiness(context);
        }
        self.ports.iter().any(|port| port.ready)
    }

    /// Makes the next [`Self::receive`] try every socket.
    pub fn assume_ready(&mut self) {
        for port in &mut self.ports {
            port.ready = true;
        }
    }

    /// Makes it try every socket that players' input can come to.
    pub fn expect_input(&mut self) {
        for port in &mut self.ports {
            port.ready |= port.socket.input_room().is_none();
        }
    }

    /// How many datagrams of input can gather unread, if they can do so without waking the server.
    pub fn input_room(&self) -> Option<u32> {
        let for_players = self.ports.iter().filter(|port| port.sends_ipv6.is_some());
        for_players.map(|port| port.socket.input_room()).min().flatten()
    }

    /// Says whether input should wake the server even if it could gather.
    pub fn wake_for_input(&mut self, is_wanted: bool) {
        for port in &mut self.ports {
            port.socket.wake_for_input(is_wanted);
        }
    }

    /// Passes waiting datagrams to `deliver`, up to a limit. Input that has gathered comes first.
    pub fn receive(&mut self, mut deliver: impl FnMut(Datagram<'_>)) -> Traffic {
        let (now, mut most) = (since_1970(), Traffic::Nothing);
        for port in &mut self.ports {
            most = most.max(port.socket.receive_input(now, &mut deliver));
        }
        for port in self.ports.iter_mut().filter(|port| port.ready) {
            let traffic = Traffic::of(port.socket.receive(&mut deliver));
            port.ready = traffic == Traffic::Backlog;
            most = most.max(traffic);
        }
        most
    }

    /// Sends the datagrams that `datagrams` lists. One that cannot be sent is lost, as it could be
    /// anywhere on its way.
    pub fn send<'a, I>(&mut self, datagrams: impl Fn() -> I, now: Duration)
    where
        I: Iterator<Item = (SocketAddr, &'a [u8])>,
    {
        for port in &mut self.ports {
            let own = datagrams().filter(|(to, _)| port.sends_ipv6 == Some(to.is_ipv6()));
            if let Err((to, cause)) = port.socket.send(own)
                && now >= self.next_complaint
            {
                warn!("cannot send to {to}: {cause}");
                self.next_complaint = now + COMPLAINT_INTERVAL;
            }
        }
    }
}

#[cfg(test)]
mod tests;
