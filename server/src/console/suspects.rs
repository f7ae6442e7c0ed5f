//! Cvars that the operator has made, and may have meant to be others.
//!
//! They are judged later, because the game's own cvars look the same until it has registered them.

use q3_base::BString;
use q3_cvar::Origin;

/// Comparing a name with every known one is slow, and a config with more new names is generated.
const MAX_SUSPECTS: usize = 2048;

/// The names that have yet to be judged.
#[derive(Default)]
pub struct Suspects {
    /// From commands, with the place of each.
    pub cvars: Vec<(BString, Origin)>,
    /// From the environment, without their `Q3_`.
    pub variables: Vec<String>,
}

impl Suspects {
    /// Notes that `name` may be a typo.
    pub fn add(&mut self, name: &[u8], origin: &Origin) {
        if self.cvars.len() < MAX_SUSPECTS {
            self.cvars.push((name.into(), origin.clone()));
        }
    }
}
