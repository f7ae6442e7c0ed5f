//! Addresses, networks and host names, as operators write them.

use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use ipnet::IpNet;
use q3_base::ByteSlice;
use q3_base::text::Escaped;
use tracing::{info, warn};

use crate::outside::Event;

/// A `host` or `host:port` from a setting, and the addresses that it had when last looked up.
///
/// Look-ups happen outside the server and may be slow or fail. The old addresses serve meanwhile.
#[derive(Debug, Default)]
pub(crate) struct RemoteHost {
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
            for address in &addresses {
                info!("{name} resolved to {address}");
            }
            self.addresses = addresses;
        }
        changed
    }
}

/// What a limit for each address counts by. For IPv6 that is the /64, which one customer holds.
pub fn subscriber(address: IpAddr) -> IpAddr {
    match address {
        IpAddr::V4(_) => address,
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
    }
}

/// Reads an address, with or without brackets and a port.
pub fn parse_address(text: &[u8]) -> Option<IpAddr> {
    let text = text.to_str().ok()?;
    let with_port = || text.parse::<SocketAddr>().map(|address| address.ip());
    text.trim_matches(['[', ']']).parse().or_else(|_| with_port()).ok()
}

/// Reads `ADDRESS` or `ADDRESS/BITS`.
pub fn parse_network(text: &[u8]) -> Option<IpNet> {
    match text.split_once_str("/") {
        Some((address, bits)) => {
            network(parse_address(address)?, bits.to_str().ok()?.parse().ok()?)
        }
        None => Some(parse_address(text)?.to_canonical().into()),
    }
}

/// The network of `address` with a prefix of this length, if there is one.
///
/// An IPv4 address in IPv6's form, such as `::ffff:192.0.2.1`, gives an IPv4 network, since that is
/// how its packets arrive. Its prefix may be counted in either way.
pub fn network(address: IpAddr, bits: u8) -> Option<IpNet> {
    let plain = address.to_canonical();
    let bits = if plain == address { bits } else { bits.checked_sub(96).unwrap_or(bits) };
    IpNet::new(plain, bits).ok()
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
