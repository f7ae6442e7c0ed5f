//! Checking that a client uses only the server's pk3s.
//!
//! Each map has a random checksum feed. After loading, a client sends
//!
//! ```text
//! cp SERVER_ID CGAME UI @ PAK PAK ... SEAL
//! ```
//!
//! `CGAME` and `UI` are the pure checksums of the pk3s that its two modules came from, and the
//! `PAK`s are those of every pk3 that it used. `SEAL` is the XOR of the feed, the `PAK`s and their
//! number.

use std::collections::HashSet;

use q3_base::number::atoi;

use crate::FileSystem;

pub(crate) const CLIENT_MODULES: [&str; 2] = ["vm/cgame.qvm", "vm/ui.qvm"];

/// A `cp` command that is no reason to drop the client.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purity {
    /// The client has proved itself.
    Pure,
    /// The command is about an earlier map and proves nothing.
    Outdated,
}

/// Why a client is not pure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PureRefusal {
    /// No client can pass.
    #[error("the server has no pk3 with {0}; add one or set sv_pure 0")]
    ServerLacks(&'static str),
    /// Words are missing or out of place.
    #[error("its list of pk3s is malformed")]
    Malformed,
    /// The client's cgame or ui is not the server's.
    #[error("its {0} comes from another pk3 than the server's")]
    WrongModule(&'static str),
    /// A pure checksum appears twice.
    #[error("it lists a pk3 twice")]
    Duplicate,
    /// A pure checksum matches no pk3 of the server.
    #[error("it uses a pk3 that the server does not have")]
    ForeignPak,
    /// The last word does not fit the others.
    #[error("its list of pk3s has the wrong checksum")]
    WrongSeal,
}

/// What one map demands of pure clients. Later rescans do not change it.
#[derive(Clone, Debug)]
pub struct PureRules {
    feed: i32,
    modules: Result<[i32; 2], PureRefusal>,
    allowed: HashSet<i32>,
}

impl FileSystem {
    /// The rules for a map with this checksum feed.
    pub fn pure_rules(&self, feed: i32) -> PureRules {
        let [cgame, ui] = CLIENT_MODULES.map(|name| {
            let (pak, _) = self.find_packed(name).ok_or(PureRefusal::ServerLacks(name))?;
            Ok(pak.pure_checksum(feed))
        });
        let allowed = self.paks().iter().map(|pak| pak.pure_checksum(feed)).collect();
        PureRules { feed, modules: cgame.and_then(|cgame| Ok([cgame, ui?])), allowed }
    }
}

impl PureRules {
    /// Why every client would be refused, if so: worth a warning when the map loads.
    pub fn obstacle(&self) -> Option<PureRefusal> {
        self.modules.err()
    }

    /// Judges the words that follow `cp`. `first_server_id` is the id that the map began with.
    pub fn verify(
        &self,
        arguments: impl IntoIterator<Item = impl AsRef<[u8]>>,
        first_server_id: i32,
    ) -> Result<Purity, PureRefusal> {
        let words: Vec<_> = arguments.into_iter().collect();
        let words: Vec<&[u8]> = words.iter().map(AsRef::as_ref).collect();
        if words.first().is_some_and(|id| atoi(id) < first_server_id) {
            return Ok(Purity::Outdated);
        }
        let modules = self.modules?;
        let [_, cgame, ui, [b'@', ..], paks @ .., seal] = words.as_slice() else {
            return Err(PureRefusal::Malformed);
        };
        for ((claimed, expected), name) in [cgame, ui].iter().zip(modules).zip(CLIENT_MODULES) {
            if atoi(claimed) != expected {
                return Err(PureRefusal::WrongModule(name));
            }
        }
        let used: HashSet<i32> = paks.iter().map(|word| atoi(word)).collect();
        if used.len() != paks.len() {
            Err(PureRefusal::Duplicate)
        } else if !used.is_subset(&self.allowed) {
            Err(PureRefusal::ForeignPak)
        } else if atoi(seal) != self.seal(used) {
            Err(PureRefusal::WrongSeal)
        } else {
            Ok(Purity::Pure)
        }
    }

    /// The whole `cp` command of a client that has these pk3s and has loaded only its modules.
    pub fn client_command(&self, server_id: i32) -> Result<String, PureRefusal> {
        let [cgame, ui] = self.modules?;
        let mut used = vec![cgame, ui];
        used.dedup();
        let paks: String = used.iter().map(|pak| format!("{pak} ")).collect();
        Ok(format!("cp {server_id} {cgame} {ui} @ {paks}{}", self.seal(used)))
    }

    fn seal(&self, used: impl IntoIterator<Item = i32>) -> i32 {
        let (sum, count) = used.into_iter().fold((0, 0), |(sum, count), it| (sum ^ it, count + 1));
        self.feed ^ sum ^ count
    }
}
