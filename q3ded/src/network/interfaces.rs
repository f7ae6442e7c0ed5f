//! This machine's addresses, which can change while the server runs.

use ipnet::IpNet;
use tracing::{info, warn};

/// The addresses as they were last listed, each with its network's prefix.
#[derive(Debug, Default)]
pub struct Interfaces(Vec<IpNet>);

impl Interfaces {
    /// Lists the addresses again, logs the new ones, and gives the networks that count as LAN.
    pub fn refresh(&mut self) -> Vec<IpNet> {
        match if_addrs::get_if_addrs() {
            Ok(interfaces) => {
                let found: Vec<_> = interfaces.iter().filter_map(network_of).collect();
                for new in found.iter().filter(|it| !self.0.contains(it)) {
                    info!("{}: {}", if new.addr().is_ipv4() { "IP" } else { "IP6" }, new.addr());
                }
                self.0 = found;
            }
            Err(error) if self.0.is_empty() => {
                warn!(
                    "cannot list this machine's addresses, so only private ones count as LAN: {error}"
                );
            }
            // Keep the previous list.
            Err(_) => {}
        }
        self.networks()
    }

    /// The networks that count as LAN.
    pub fn networks(&self) -> Vec<IpNet> {
        // A tunnel without a mask must not make the whole internet a LAN.
        self.0.iter().copied().filter(|network| network.prefix_len() > 0).collect()
    }
}

fn network_of(interface: &if_addrs::Interface) -> Option<IpNet> {
    let prefix = match &interface.addr {
        if_addrs::IfAddr::V4(address) => address.prefixlen,
        if_addrs::IfAddr::V6(address) => address.prefixlen,
    };
    IpNet::new(interface.ip(), prefix).ok()
}
