//! `--health`: asks the server on this machine for its info, as a server browser would.
//!
//! The address comes from the same `+set` commands and `Q3_` variables as the server's does.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::time::Duration;

use q3_base::text::Escaped;
use q3_base::{ByteSlice, Info};
use q3_cvar::{Cvars, Source};

use crate::network::{BindError, Plan};
use crate::request::Request;
use crate::settings;

/// A datagram can be lost, and a server that is loading a map answers late.
const ATTEMPTS: u32 = 3;
const ATTEMPT_TIME: Duration = Duration::from_secs(1);

/// Why the server counts as unhealthy.
#[derive(Debug, thiserror::Error)]
pub enum HealthError {
    #[error(transparent)]
    Setting(#[from] q3_cvar::Refusal),
    #[error(transparent)]
    Address(#[from] BindError),
    #[error("net_enabled turns off both IPv4 and IPv6, so there is nothing to query")]
    NoNetwork,
    #[error(
        "no server with a map answers at {0}: {1}; if it is elsewhere, give its net_port and net_ip"
    )]
    Silent(SocketAddr, io::Error),
}

/// A line that describes the server, if it answers.
pub fn check(request: &Request) -> Result<String, HealthError> {
    let address = address(request)?;
    let info = query(address).map_err(|cause| HealthError::Silent(address, cause))?;
    let [map, clients, slots] =
        ["mapname", "clients", "sv_maxclients"].map(|key| Escaped(info.get(key)).to_string());
    Ok(format!("{address} is serving {map} with {clients} of {slots} slots in use"))
}

fn address(request: &Request) -> Result<SocketAddr, HealthError> {
    let mut cvars = Cvars::new(&[&settings::TABLE]);
    for name in settings::TABLE.declarations.iter().map(|declaration| declaration.name) {
        if let Some(value) = request.setting(name) {
            cvars.set_named(name, value, Source::CommandLine)?;
        }
    }
    let plan = Plan::from_settings(&cvars, request);
    let mut address = plan.listeners.first().ok_or(HealthError::NoNetwork)?.address()?;
    match address.ip() {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => address.set_ip(Ipv4Addr::LOCALHOST.into()),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => address.set_ip(Ipv6Addr::LOCALHOST.into()),
        _ => {}
    }
    Ok(address)
}

fn query(server: SocketAddr) -> io::Result<Info> {
    // Binding to the server's own address fails unless that belongs to this machine.
    let mut local = server;
    local.set_port(0);
    let socket = UdpSocket::bind(local)?;
    socket.connect(server)?;
    socket.set_read_timeout(Some(ATTEMPT_TIME))?;
    let mut reply = [0; 2048];
    for _ in 0..ATTEMPTS {
        socket.send(b"\xff\xff\xff\xffgetinfo health")?;
        match socket.recv(&mut reply) {
            Ok(length) => {
                if let Some(info) = reply[..length].strip_prefix(b"\xff\xff\xff\xffinfoResponse\n")
                {
                    return Ok(Info::parse(info.trim_ascii_end().as_bstr()));
                }
            }
            Err(error)
                if matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut) => {}
            Err(error) => return Err(error),
        }
    }
    Err(io::Error::other(format!("no reply in {:?}", ATTEMPT_TIME * ATTEMPTS)))
}
