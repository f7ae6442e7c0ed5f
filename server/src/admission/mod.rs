//! Who may join: limits, challenges, bans, filters and the handshake.

mod authorize;
pub mod bans;
mod challenge;
mod connect;
pub mod filter;
mod limits;
mod lists;

use rand::Rng;

pub use limits::parse_networks;
pub use lists::DATE_FORMAT;

/// All that stands between a stranger and a slot.
pub struct Gate {
    /// How many packets each source may send.
    pub limits: limits::Limits,
    /// Addresses that are kept out.
    pub bans: bans::Bans,
    /// The exchange with a CD-key server.
    pub authorizer: authorize::Authorizer,
    /// How the bans and the filters stand to their files.
    pub lists: lists::Lists,
    filters: filter::Filters,
    challenges: challenge::Challenges,
}

impl Gate {
    /// With fresh secret keys.
    pub fn new(random: &mut impl Rng) -> Self {
        Self {
            limits: limits::Limits::new(random.random()),
            bans: Default::default(),
            authorizer: Default::default(),
            filters: Default::default(),
            lists: Default::default(),
            challenges: challenge::Challenges::new(random.random()),
        }
    }
}
