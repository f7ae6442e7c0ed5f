//! Which sockets the `net_*` settings ask for, and how they are opened.

use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, SocketAddrV6, ToSocketAddrs, UdpSocket};

use q3_cvar::{Cvars, Setting, Text, Variable};
use socket2::{Domain, Socket, Type};

use crate::request::Request;
use crate::settings::{
    NET_ENABLED, NET_IP, NET_IP6, NET_MCAST6ADDR, NET_MCAST6IFACE, NET_PORT, NET_PORT6,
};

/// The first port that clients try.
const USUAL_PORT: u16 = 27960;
/// On Unix, lower ports are for root.
pub const FIRST_UNPRIVILEGED_PORT: u16 = 1024;
/// How many ports are tried when none was given, as in the other servers.
const PORTS_SEARCHED: u16 = 10;
/// Holds a flood's packets during a frame, and everyone's during a map load. It costs memory only
/// while full, and Linux cuts it to `net.core.rmem_max`.
const BUFFER_BYTES: usize = 4 << 20;
/// The settings that choose the sockets, with their names.
const NUMBERS: [(Setting<i32>, &str); 3] =
    [(NET_ENABLED, "net_enabled"), (NET_PORT, "net_port"), (NET_PORT6, "net_port6")];
const TEXTS: [(Setting<Text>, &str); 4] = [
    (NET_IP, "net_ip"),
    (NET_IP6, "net_ip6"),
    (NET_MCAST6ADDR, "net_mcast6addr"),
    (NET_MCAST6IFACE, "net_mcast6iface"),
];
/// The warning for a plan without listeners.
pub const NO_FAMILY: &str = "net_enabled turns off both IPv4 and IPv6, so nobody can connect";
/// The bit of `net_enabled` that turns off IPv6 LAN scans.
const NO_MULTICAST: i32 = 8;

/// An address family and the settings that go with it.
#[derive(Clone, Copy, Debug)]
pub struct Family {
    /// Its bit in `net_enabled`.
    bit: i32,
    pub is_ipv6: bool,
    /// What the log calls it.
    pub label: &'static str,
    /// What follows `net_ip` in its setting's name.
    suffix: &'static str,
    /// The setting that chooses the port.
    port_name: &'static str,
    host: Setting<Text>,
    pub port: Setting<i32>,
}

const FAMILIES: [Family; 2] = [
    Family {
        bit: 1,
        is_ipv6: false,
        label: "IP",
        suffix: "",
        port_name: "net_port",
        host: NET_IP,
        port: NET_PORT,
    },
    Family {
        bit: 2,
        is_ipv6: true,
        label: "IP6",
        suffix: "6",
        port_name: "net_port6",
        host: NET_IP6,
        port: NET_PORT6,
    },
];

/// Why a socket could not be opened.
#[derive(Debug, thiserror::Error)]
pub enum BindError {
    #[error("net_ip{suffix} is \"{host}\", which is not an address of that family: {cause}")]
    Host { suffix: &'static str, host: String, cause: io::Error },
    #[error("cannot listen on UDP {address}: {}", explain(cause, family))]
    Socket { family: Family, address: SocketAddr, cause: io::Error },
}

impl BindError {
    /// Whether another program has the port.
    pub fn is_port_in_use(&self) -> bool {
        matches!(self, Self::Socket { cause, .. } if is_taken(cause))
    }
}

fn is_taken(cause: &io::Error) -> bool {
    // Windows denies a port that a program has to itself or that Hyper-V has reserved. It has no
    // privileged ports.
    cause.kind() == ErrorKind::AddrInUse
        || cfg!(windows) && cause.kind() == ErrorKind::PermissionDenied
}

fn explain(cause: &io::Error, Family { suffix, port_name, .. }: &Family) -> String {
    match cause.kind() {
        _ if is_taken(cause) => format!(
            "the port is in use, probably by another server; stop that, or choose another port \
             with +set {port_name} NUMBER"
        ),
        ErrorKind::AddrNotAvailable => format!(
            "this machine has no such address; leave net_ip{suffix} unset to listen on all of them"
        ),
        ErrorKind::PermissionDenied => {
            format!("{cause}; choose a port above 1023 with +set {port_name} NUMBER")
        }
        _ => cause.to_string(),
    }
}

/// The sockets to open.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    /// IPv4 first.
    pub listeners: Vec<Listener>,
    pub scan_group: Option<ScanGroup>,
}

impl Plan {
    /// Lets the configs of start-up change the settings at once, apart from those that `request`
    /// presets. Servers that share a config are told apart by a port on the command line.
    pub fn unlatch_settings(cvars: &mut Cvars, request: &Request) {
        for (number, name) in NUMBERS {
            cvars.set_latched(number, request.presets(name));
        }
        for (text, name) in TEXTS {
            cvars.set_latched(text, request.presets(name));
        }
    }

    /// Makes later changes to the settings wait for `net_restart`.
    pub fn latch_settings(cvars: &mut Cvars) {
        for (number, _) in NUMBERS {
            cvars.set_latched(number, true);
        }
        for (text, _) in TEXTS {
            cvars.set_latched(text, true);
        }
    }

    /// Makes the changes that were waiting for `net_restart`.
    pub fn apply_pending_settings(cvars: &mut Cvars) {
        for (number, _) in NUMBERS {
            cvars.apply_pending(number);
        }
        for (text, _) in TEXTS {
            cvars.apply_pending(text);
        }
    }

    /// What the current settings ask for.
    pub fn from_settings(cvars: &Cvars) -> Self {
        let enabled = cvars.get(NET_ENABLED);
        let listener = |family: Family| {
            let port = cvars.get(family.port) as u16;
            let given = cvars.lookup(family.port_name).is_some_and(Variable::is_chosen);
            let host = cvars.get(family.host).to_string();
            Listener {
                family,
                host,
                port,
                asked_port: port,
                may_move: port == USUAL_PORT && !given,
            }
        };
        let families = FAMILIES.into_iter().filter(|family| enabled & family.bit != 0);
        let scan_group = (enabled & NO_MULTICAST == 0).then(|| ScanGroup {
            address: cvars.get(NET_MCAST6ADDR).to_string(),
            interface: cvars.get(NET_MCAST6IFACE).to_string(),
        });
        Self { listeners: families.map(listener).collect(), scan_group }
    }

    /// The same addresses at another port, which the setting `port_name` has chosen.
    pub fn at_port(&self, port: u16, port_name: &'static str) -> Self {
        let moved = |Listener { family, host, .. }: &Listener| {
            let (family, host) = (Family { port_name, ..*family }, host.clone());
            Listener { family, host, port, asked_port: port, may_move: false }
        };
        Self { listeners: self.listeners.iter().map(moved).collect(), scan_group: None }
    }

    /// Whether the sockets that were opened for this plan are the ones that `wanted` asks for.
    pub fn satisfies(&self, wanted: &Self) -> bool {
        let fits = |(open, wanted): (&Listener, &Listener)| {
            (open.family.bit, &open.host) == (wanted.family.bit, &wanted.host)
                && [open.port, open.asked_port].contains(&wanted.port)
        };
        self.scan_group == wanted.scan_group
            && self.listeners.len() == wanted.listeners.len()
            && self.listeners.iter().zip(&wanted.listeners).all(fits)
    }

    /// What would go wrong in opening the sockets, apart from a port that is in use now.
    pub fn problems(&self) -> Vec<String> {
        let failures = self.listeners.iter().filter_map(|listener| listener.probe().err());
        let mut problems: Vec<_> = failures.map(|failure| failure.to_string()).collect();
        if self.listeners.is_empty() {
            problems.push(NO_FAMILY.into());
        }
        if let Some(group) = &self.scan_group
            && self.listeners.iter().any(|listener| listener.family.is_ipv6)
            && let Err(cause) = group.group().and(group.interface_index())
        {
            problems.push(cause.to_string());
        }
        problems
    }
}

/// Where to listen in one family.
#[derive(Clone, Debug)]
pub struct Listener {
    pub family: Family,
    host: String,
    port: u16,
    /// What `port` was before the socket was opened.
    asked_port: u16,
    /// Whether the next ports are tried if this one is taken, which they are if nobody chose it.
    may_move: bool,
}

impl Listener {
    /// The address that is asked for. A host name is looked up, which blocks.
    pub fn address(&self) -> Result<SocketAddr, BindError> {
        let Family { is_ipv6, suffix, .. } = self.family;
        let host = match self.host.trim_matches(['[', ']', ' ']) {
            "" if is_ipv6 => return Ok((Ipv6Addr::UNSPECIFIED, self.port).into()),
            "" => return Ok((Ipv4Addr::UNSPECIFIED, self.port).into()),
            host => host,
        };
        let found = (host, self.port).to_socket_addrs().and_then(|mut addresses| {
            let found = addresses.find(|address| address.is_ipv6() == is_ipv6);
            found.ok_or_else(|| io::Error::other("net_ip is for IPv4 and net_ip6 for IPv6"))
        });
        found.map_err(|cause| BindError::Host { suffix, host: self.host.clone(), cause })
    }

    /// Opens the socket and gives it to `wrap`. The listener then names the port that it got.
    pub fn open<T>(
        &mut self,
        wrap: impl Fn(UdpSocket) -> io::Result<T>,
    ) -> Result<(T, SocketAddr), BindError> {
        let mut address = self.address()?;
        let last_port = self.port + if self.may_move { PORTS_SEARCHED - 1 } else { 0 };
        loop {
            let opened = bind(address).and_then(|socket| Ok((socket.local_addr()?, wrap(socket)?)));
            match opened {
                Ok((local, socket)) => {
                    (self.port, self.may_move) = (local.port(), false);
                    return Ok((socket, local));
                }
                Err(cause) if is_taken(&cause) && address.port() < last_port => {
                    address.set_port(address.port() + 1);
                }
                Err(cause) => {
                    return Err(BindError::Socket { family: self.family, address, cause });
                }
            }
        }
    }

    /// Tries the address. Only a port that needs privileges is tried itself, since a server that
    /// is starting must not find its port taken.
    fn probe(&self) -> Result<(), BindError> {
        let address = self.address()?;
        let mut tried = address;
        if address.port() >= FIRST_UNPRIVILEGED_PORT {
            tried.set_port(0);
        }
        match bind(tried) {
            Err(cause) if !is_taken(&cause) => {
                Err(BindError::Socket { family: self.family, address, cause })
            }
            _ => Ok(()),
        }
    }

    /// The port.
    pub fn port(&self) -> u16 {
        self.port
    }
}

/// The multicast group to which clients send IPv6 LAN scans.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ScanGroup {
    address: String,
    interface: String,
}

impl ScanGroup {
    /// Makes scans reach the port of `listener`. On Unix a socket that is bound to one address gets
    /// no multicast, so the result is then a second socket to read.
    pub fn join(&self, listener: &UdpSocket) -> io::Result<Option<UdpSocket>> {
        let group = self.group()?;
        let (interface, local) = (self.interface_index()?, listener.local_addr()?);
        let extra = (cfg!(unix) && !local.ip().is_unspecified())
            .then(|| bind(SocketAddrV6::new(group, local.port(), 0, interface).into()))
            .transpose()?;
        extra.as_ref().unwrap_or(listener).join_multicast_v6(&group, interface)?;
        Ok(extra)
    }

    fn group(&self) -> io::Result<Ipv6Addr> {
        let address = &self.address;
        address.parse().ok().filter(Ipv6Addr::is_multicast).ok_or_else(|| {
            io::Error::other(format!("net_mcast6addr \"{address}\" is not a multicast group"))
        })
    }

    fn interface_index(&self) -> io::Result<u32> {
        let name = &self.interface;
        if let Some(index) = name.parse().ok().or(name.is_empty().then_some(0)) {
            return Ok(index);
        }
        let found = if_addrs::get_if_addrs()?.into_iter().find(|found| found.name == *name);
        found.and_then(|found| found.index).ok_or_else(|| {
            io::Error::other(format!("net_mcast6iface \"{name}\" is not an interface"))
        })
    }
}

fn bind(address: SocketAddr) -> io::Result<UdpSocket> {
    let socket = unbound(address)?;
    socket.bind(&address.into())?;
    Ok(socket.into())
}

/// A non-blocking socket that is ready to be bound to `address`.
pub(super) fn unbound(address: SocketAddr) -> io::Result<Socket> {
    let socket = Socket::new(Domain::for_address(address), Type::DGRAM, None)?;
    if address.is_ipv6() {
        socket.set_only_v6(true)?;
    }
    // A system that refuses the size keeps its default, which works.
    let _ = socket.set_recv_buffer_size(BUFFER_BYTES);
    let _ = socket.set_send_buffer_size(BUFFER_BYTES);
    socket.set_nonblocking(true)?;
    Ok(socket)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_port_that_nobody_chose_may_move() {
        let mut cvars = Cvars::new(&[&crate::settings::TABLE]);
        assert!(Plan::from_settings(&cvars).listeners[0].may_move);
        cvars.set_named("NET_PORT", "27960", q3_cvar::Source::Environment).unwrap();
        assert!(!Plan::from_settings(&cvars).listeners[0].may_move);
    }

    #[cfg(windows)]
    #[test]
    fn a_port_that_windows_denies_counts_as_taken() {
        const WSAEACCES: i32 = 10013;
        let cause = io::Error::from_raw_os_error(WSAEACCES);
        assert!(is_taken(&cause));
        assert!(explain(&cause, &FAMILIES[0]).starts_with("the port is in use"));
    }

    #[test]
    fn a_taken_port_is_passed_over_or_explained() {
        let taken = UdpSocket::bind("127.0.0.1:0").unwrap();
        let (host, port) = ("127.0.0.1".into(), taken.local_addr().unwrap().port());
        let mut listener =
            Listener { family: FAMILIES[0], host, port, asked_port: port, may_move: false };
        let error = listener.open(Ok).unwrap_err();
        assert!(error.is_port_in_use() && error.to_string().contains("+set net_port NUMBER"));

        listener.may_move = true;
        listener.open(Ok).unwrap();
        assert!((port + 1..port + PORTS_SEARCHED).contains(&listener.port()));
    }
}
