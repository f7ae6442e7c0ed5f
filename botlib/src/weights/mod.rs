//! Fuzzy weights: how much a bot wants each item or weapon, given what it carries.
//!
//! ```text
//! weight "item_health"
//! {
//!     switch (INVENTORY_HEALTH)
//!     {
//!         case 30: return balance(80, 60, 100);
//!         case 90: return 10;
//!         default: return 0;
//!     }
//! }
//! ```
//!
//! A `switch` looks at one slot of the inventory. A `case` holds below its number, and between two
//! cases the weight slides from one to the other. A `balance` gives a value and the range in which
//! an undecided bot, or evolution, may vary it.

mod evolution;
mod syntax;

use std::rc::Rc;

pub use evolution::{Family, choose_family};
use q3_abi::bot::Inventory;
use q3_base::BString;
use rustc_hash::FxHashMap;

use crate::Random;
use crate::script::{Loader, Result};

/// The number that stands for `default`: more than any slot holds.
const DEFAULT_CASE: i32 = 999_999;
/// Files kept for bots that join later. A bot has two, so this covers a full server.
const MAX_CACHED_FILES: usize = 128;

#[derive(Clone, Debug, PartialEq)]
enum Weight {
    Fixed(f32),
    Balance(Balance),
    /// There is at least one case.
    Switch {
        slot: usize,
        cases: Box<[Case]>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Balance {
    value: f32,
    min: f32,
    max: f32,
}

#[derive(Clone, Debug, PartialEq)]
struct Case {
    below: i32,
    weight: Weight,
}

impl Weight {
    /// With `doubt`, each balance is drawn from its range.
    fn evaluate(&self, inventory: &Inventory, mut doubt: Option<&mut Random>) -> f32 {
        let (slot, cases) = match (self, &mut doubt) {
            (Self::Switch { slot, cases }, _) => (*slot, cases),
            (Self::Balance(Balance { min, max, .. }), Some(random)) => {
                return min + random.unit() * (max - min);
            }
            _ => return self.written_value(),
        };
        let amount = inventory.0.get(slot).copied().unwrap_or(0);
        let (lower, upper) = match cases.iter().position(|case| amount < case.below) {
            None => return cases[cases.len() - 1].weight.written_value(),
            Some(0) => return cases[0].weight.evaluate(inventory, doubt),
            Some(index) => (&cases[index - 1], &cases[index]),
        };
        // ioquake3 adds no randomness when the upper case is a nested switch, and bots' weights are
        // tuned to that.
        let is_leaf = !matches!(upper.weight, Self::Switch { .. });
        let high = upper.weight.evaluate(inventory, doubt.as_deref_mut().filter(|_| is_leaf));
        if upper.below == DEFAULT_CASE {
            return high;
        }
        let low = lower.weight.evaluate(inventory, doubt);
        let share = amount.abs_diff(lower.below) as f32 / upper.below.abs_diff(lower.below) as f32;
        (1.0 - share) * low + share * high
    }

    fn written_value(&self) -> f32 {
        match *self {
            Self::Fixed(value) | Self::Balance(Balance { value, .. }) => value,
            Self::Switch { .. } => 0.0,
        }
    }
}

/// The named weights of one file. It displays as the text of such a file.
#[derive(Clone, Debug, PartialEq)]
pub struct WeightFile(Vec<(BString, Weight)>);

/// Weight files that have been read, shared between the bots that use them.
#[derive(Debug, Default)]
pub struct WeightFiles(FxHashMap<BString, Rc<WeightFile>>);

impl WeightFiles {
    /// The file with this name. Many bots come with copies of one file, and those share it too.
    pub fn load(&mut self, loader: Loader<'_>, name: &[u8]) -> Result<Rc<WeightFile>> {
        if let Some(file) = self.0.get(name) {
            return Ok(Rc::clone(file));
        }
        let file = WeightFile::parse(&mut loader.bot_file(name)?.reader())?;
        let twin = self.0.values().find(|known| ***known == file).cloned();
        let file = twin.unwrap_or_else(|| Rc::new(file));
        if self.0.len() < MAX_CACHED_FILES {
            self.0.insert(name.into(), Rc::clone(&file));
        }
        Ok(file)
    }
}

/// One bot's weights for a list of items or of weapons.
#[derive(Clone, Debug)]
pub struct Preferences {
    file: Rc<WeightFile>,
    /// Where in the file each thing on the list has its weight.
    places: Vec<Option<usize>>,
}

impl Preferences {
    pub(crate) fn new<'a>(file: Rc<WeightFile>, names: impl Iterator<Item = &'a [u8]>) -> Self {
        let places = names.map(|name| file.0.iter().position(|(known, _)| known == name)).collect();
        Self { file, places }
    }

    /// The weights themselves.
    pub fn file(&self) -> &WeightFile {
        &self.file
    }

    /// How much the bot wants the thing at `index` on the list, if its file says.
    pub(crate) fn weight(
        &self,
        index: usize,
        inventory: &Inventory,
        doubt: Option<&mut Random>,
    ) -> Option<f32> {
        let place = (*self.places.get(index)?)?;
        Some(self.file.0[place].1.evaluate(inventory, doubt))
    }
}
