//! `--health`: asks the server on this machine for its info, as a server browser would.
//!
//! The address comes from the same commands, `Q3_` variables and configs as the server's does.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::time::Duration;

use q3_base::text::Escaped;
use q3_base::{ByteSlice, Info, Words};
use q3_cvar::{Cvars, Source};
use q3_tv::Role;

use crate::network::{BindError, Plan};
use crate::request::Request;
use crate::{rehearsal, settings, tv};

/// A datagram can be lost, and a server that is loading a map answers late.
const ATTEMPTS: u32 = 3;
const ATTEMPT_TIME: Duration = Duration::from_secs(1);

/// Why the server counts as unhealthy.
#[derive(Debug, thiserror::Error)]
pub enum HealthError {
    #[error(transparent)]
    Address(#[from] BindError),
    #[error("net_enabled turns off both IPv4 and IPv6, so there is nothing to query")]
    NoNetwork,
    #[error(
        "no server with a map answers at {0}: {1}; if it is elsewhere, give the arguments that it was started with"
    )]
    Silent(SocketAddr, io::Error),
}

/// A line that describes the server, if it answers.
pub fn check(request: Request) -> Result<String, HealthError> {
    let address = address(request)?;
    let info = query(address).map_err(|cause| HealthError::Silent(address, cause))?;
    let [map, clients, slots] =
        ["mapname", "clients", "sv_maxclients"].map(|key| Escaped(info.get(key)).to_string());
    Ok(format!("{address} is serving {map} with {clients} of {slots} slots in use"))
}

fn address(mut request: Request) -> Result<SocketAddr, HealthError> {
    // With no commands given, assume `+exec server.cfg`, as the image and the systemd unit run.
    if request.commands.iter().all(|words| q3_cvar::is_set_command(words.get(0))) {
        request.commands.push(Words::from_words(["exec", "server.cfg"]));
    }
    // The probe may run where the game's data cannot be seen, and then no config can be read.
    let cvars = rehearsal::settings(&request).unwrap_or_else(|_| presets(&request));
    let mut plan = Plan::from_settings(&cvars);
    if request.role != Role::Game {
        plan = tv::viewers_plan(&request.role, &plan, &cvars).unwrap_or(plan);
    }
    let mut address = plan.listeners.first().ok_or(HealthError::NoNetwork)?.address()?;
    match address.ip() {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => address.set_ip(Ipv4Addr::LOCALHOST.into()),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => address.set_ip(Ipv6Addr::LOCALHOST.into()),
        _ => {}
    }
    Ok(address)
}

/// The program's settings as the environment and `+set` give them.
fn presets(request: &Request) -> Cvars {
    let mut cvars =
        Cvars::new(&[&settings::TABLE, &q3_server::settings::TABLE, &q3_tv::settings::TABLE]);
    for name in settings::TABLE.declarations.iter().map(|it| it.name).chain(["sv_tvPort"]) {
        if let Some(value) = request.setting(name) {
            let _ = cvars.set_named(name, value, Source::CommandLine);
        }
    }
    cvars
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
