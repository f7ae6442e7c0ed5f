//! What a level demands of its clients, and offers them.

use q3_fs::{Downloads, PureRules};
use q3_net::SnapshotFlags;
use rand::Rng;

use crate::env::Env;
use crate::settings::SV_PURE;

/// All that a connection needs to know about the level that it belongs to.
#[derive(Clone, Debug)]
pub struct Terms {
    /// The server id that the level began with.
    pub first_id: i32,
    /// The server id since the last restart.
    pub id: i32,
    /// Salts the pure checksums and the keys of input.
    pub checksum_feed: i32,
    /// What clients must prove, if the level began pure.
    pub pure_rules: Option<PureRules>,
    /// The pk3s that clients may download.
    pub downloads: Downloads,
}

impl Terms {
    /// For a level that begins with the server id `id`. It offers no downloads until
    /// [`Self::publish_paks`].
    pub fn new(env: &mut Env, id: i32) -> Self {
        let checksum_feed = env.random.random();
        let pure_rules = env.cvars.get(SV_PURE).then(|| env.files.pure_rules(checksum_feed));
        Self { first_id: id, id, checksum_feed, pure_rules, downloads: Downloads::default() }
    }

    /// Whether a client that sent `server_id` has this level's gamestate.
    pub fn knows_id(&self, server_id: i32) -> bool {
        (self.first_id..=self.id).contains(&server_id)
    }

    /// The flags of this match's snapshots.
    pub fn snapshot_flags(&self) -> SnapshotFlags {
        snapshot_flags(self.id)
    }
}

/// One flag flips with each server id. It tells clients not to interpolate across a restart.
pub fn snapshot_flags(server_id: i32) -> SnapshotFlags {
    if server_id % 2 == 0 { SnapshotFlags::empty() } else { SnapshotFlags::SERVER_COUNT }
}
