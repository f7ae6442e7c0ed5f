//! Remembers which of this machine's addresses each peer wrote to, so that the answer comes from
//! that one. A player's NAT drops a datagram from any other.
//!
//! Anyone can send from any number of forged addresses. So peers start in a table of strangers, and
//! move to the table of players only when the server sends them a connection's packet. A flood
//! turns over the first table and leaves the second alone.

use std::collections::HashMap;
use std::net::{IpAddr, SocketAddr};

/// How many recent peers a table is sure to hold. A stranger's entry is needed only until its
/// answer is sent, and one round reads far fewer datagrams than this.
const GENERATION: usize = 1024;

/// The local address for each recent peer.
#[derive(Debug, Default)]
pub struct Sources {
    players: Recent,
    strangers: Recent,
}

impl Sources {
    /// Notes that `peer` wrote to `local`.
    pub fn note(&mut self, peer: SocketAddr, local: IpAddr) {
        match self.players.get_mut(peer) {
            Some(known) => *known = local,
            None => self.strangers.insert(peer, local),
        }
    }

    /// The address from which to send `datagram` to `peer`. With none, the system chooses.
    pub fn choose(&mut self, peer: SocketAddr, datagram: &[u8]) -> Option<IpAddr> {
        if let Some(local) = self.players.get_mut(peer) {
            return Some(*local);
        }
        let local = *self.strangers.get_mut(peer)?;
        let is_connectionless = datagram.starts_with(&[0xff; 4]);
        if !is_connectionless {
            self.players.insert(peer, local);
        }
        Some(local)
    }

    /// Forgets `peer`, whose address this machine may no longer have.
    pub fn forget(&mut self, peer: SocketAddr) {
        for table in [&mut self.players, &mut self.strangers] {
            table.new.remove(&peer);
            table.old.remove(&peer);
        }
    }
}

/// A map that holds at least the last [`GENERATION`] peers that were used, and at most twice that.
#[derive(Debug, Default)]
struct Recent {
    new: HashMap<SocketAddr, IpAddr>,
    old: HashMap<SocketAddr, IpAddr>,
}

impl Recent {
    fn insert(&mut self, peer: SocketAddr, local: IpAddr) {
        if self.new.len() >= GENERATION {
            std::mem::swap(&mut self.new, &mut self.old);
            self.new.clear();
        }
        self.new.insert(peer, local);
    }

    fn get_mut(&mut self, peer: SocketAddr) -> Option<&mut IpAddr> {
        if !self.old.is_empty()
            && let Some(local) = self.old.remove(&peer)
            && !self.new.contains_key(&peer)
        {
            self.insert(peer, local);
        }
        self.new.get_mut(&peer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_takes_bounded_room_and_no_players_address() {
        let mut sources = Sources::default();
        let [first, second] = [1, 2].map(|host| IpAddr::from([192, 0, 2, host]));
        let player = SocketAddr::from(([198, 51, 100, 1], 1));
        sources.note(player, second);
        assert_eq!(sources.choose(player, b"\x01\0\0\0snapshot"), Some(second));
        for port in 0..20_000 {
            let stranger = SocketAddr::from(([203, 0, 113, 1], port));
            sources.note(stranger, first);
            assert_eq!(sources.choose(stranger, b"\xff\xff\xff\xffprint"), Some(first));
        }
        assert!(sources.strangers.new.len() + sources.strangers.old.len() <= 2 * GENERATION);
        assert_eq!(sources.players.new.len(), 1);
        assert_eq!(sources.choose(player, b"\x02\0\0\0snapshot"), Some(second));
        sources.note(player, first);
        assert_eq!(sources.choose(player, b"\x03\0\0\0snapshot"), Some(first));
    }
}
