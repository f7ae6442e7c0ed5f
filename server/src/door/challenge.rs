//! Proof that a client can receive at the address that it claims.
//!
//! A challenge is a keyed hash of the address and the current minute, so the server keeps nothing
//! and a flood of requests cannot push a real player's challenge out.

use std::hash::{Hash, Hasher};
use std::net::SocketAddr;
use std::time::Duration;

use siphasher::sip::SipHasher24;

/// A client waiting for a free slot keeps offering its first challenge, so they last a while.
const VALID_MINUTES: u64 = 10;

/// Issues and checks challenges.
pub struct Challenges(SipHasher24);

impl Challenges {
    /// With a secret key.
    pub fn new(key: [u8; 16]) -> Self {
        Self(SipHasher24::new_with_key(&key))
    }

    /// The challenge for `address`.
    pub fn issue(&self, address: SocketAddr, now: Duration) -> i32 {
        self.for_minute(address, now.as_secs() / 60)
    }

    /// Whether `challenge` was issued to `address` recently.
    pub fn accepts(&self, address: SocketAddr, challenge: i32, now: Duration) -> bool {
        let minute = now.as_secs() / 60;
        (minute.saturating_sub(VALID_MINUTES)..=minute)
            .any(|minute| self.for_minute(address, minute) == challenge)
    }

    fn for_minute(&self, address: SocketAddr, minute: u64) -> i32 {
        let mut hasher = self.0;
        (address.ip(), address.port(), minute).hash(&mut hasher);
        (hasher.finish() >> 33) as i32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_challenge_is_tied_to_its_address_and_expires() {
        let (challenges, minutes) = (Challenges::new([1; 16]), Duration::from_mins);
        let address = "10.0.0.1:5".parse().unwrap();
        let challenge = challenges.issue(address, minutes(3));
        assert!(challenges.accepts(address, challenge, minutes(13)));
        assert!(!challenges.accepts(address, challenge, minutes(14)));
        assert!(!challenges.accepts("10.0.0.1:6".parse().unwrap(), challenge, minutes(3)));
    }
}
