//! What the server knows about addresses: which are near, and what host names stand for.

use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use ipnet::IpNet;
use q3_base::text::Escaped;
use tracing::{info, warn};

use crate::Event;

/// Whether `address` is private, or on one of this machine's own networks.
pub fn is_lan(address: IpAddr, local_networks: &[IpNet]) -> bool {
    let private = match address {
        IpAddr::V4(address) => address.is_private() || address.is_loopback(),
        IpAddr::V6(address) => {
            address.is_unique_local() || address.is_unicast_link_local() || address.is_loopback()
        }
    };
    private || local_networks.iter().any(|network| network.contains(&address))
}

/// A `host` or `host:port` from a setting, and the addresses that it had when last looked up.
///
/// Look-ups happen outside the server and may be slow or fail. The old addresses serve meanwhile.
#[derive(Debug, Default)]
pub struct RemoteHost {
    setting: String,
    name: String,
    port: u16,
    addresses: Vec<SocketAddr>,
    look_up_at: Duration,
    failures: u32,
}

impl RemoteHost {
    /// A host that moves is found again this soon.
    const REFRESH: Duration = Duration::from_mins(10);
    /// The wait after a first failure. It doubles up to [`Self::REFRESH`].
    const RETRY: Duration = Duration::from_secs(5);

    /// Reads a setting's value.
    pub fn new(setting: &str, default_port: u16) -> Self {
        let (name, port) = match setting.rsplit_once(':').map(|(name, port)| (name, port.parse())) {
            Some((name, Ok(port))) if setting.parse::<IpAddr>().is_err() => (name, port),
            _ => (setting, default_port),
        };
        let name = name.trim_matches(['[', ']']).to_owned();
        let literal = name.parse().ok().map(|address| SocketAddr::new(address, port));
        let look_up_at = if literal.is_some() { Duration::MAX } else { Duration::ZERO };
        Self {
            setting: setting.into(),
            name,
            port,
            addresses: literal.into_iter().collect(),
            look_up_at,
            failures: 0,
        }
    }

    /// The text that it was made from.
    pub fn setting(&self) -> &str {
        &self.setting
    }

    /// At most one address of each family.
    pub fn addresses(&self) -> &[SocketAddr] {
        &self.addresses
    }

    /// Whether `address` is this host.
    pub fn is(&self, address: IpAddr) -> bool {
        self.addresses.iter().any(|known| known.ip() == address)
    }

    /// The look-up to make now, if one is due.
    pub fn poll(&mut self, now: Duration) -> Option<Event> {
        (now >= self.look_up_at && !self.name.is_empty()).then(|| {
            self.look_up_at = now + Self::REFRESH;
            Event::Resolve { host: self.name.clone() }
        })
    }

    /// Takes the answer to a look-up, and says whether this host's addresses changed.
    pub fn resolved(&mut self, name: &str, found: &[IpAddr], now: Duration) -> bool {
        if name != self.name {
            return false;
        }
        let name = Escaped(name.as_bytes());
        if found.is_empty() {
            if self.failures == 0 {
                warn!("couldn't resolve {name}; trying again shortly");
            }
            self.look_up_at =
                now + Self::REFRESH.min(Self::RETRY * 2_u32.pow(self.failures.min(8)));
            self.failures = self.failures.saturating_add(1);
            return false;
        }
        self.failures = 0;
        let first = |family: fn(&IpAddr) -> bool| found.iter().copied().find(family);
        let addresses: Vec<_> = [first(IpAddr::is_ipv4), first(IpAddr::is_ipv6)]
            .into_iter()
            .flatten()
            .map(|address| SocketAddr::new(address, self.port))
            .collect();
        let changed = addresses != self.addresses;
        if changed {
            addresses.iter().for_each(|address| info!("{name} resolved to {address}"));
            self.addresses = addresses;
        }
        changed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn literal_addresses_need_no_look_up() {
        for (setting, address) in [
            ("127.0.0.1", "127.0.0.1:9"),
            ("127.0.0.1:5", "127.0.0.1:5"),
            ("::1", "[::1]:9"),
            ("[::1]:5", "[::1]:5"),
        ] {
            let mut host = RemoteHost::new(setting, 9);
            assert_eq!(host.addresses(), [address.parse().unwrap()]);
            assert_eq!(host.poll(Duration::ZERO), None);
        }
    }
}
