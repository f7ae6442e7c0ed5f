//! The kinds of item that the game has, from `items.c`.
//!
//! ```text
//! iteminfo "item_quad" { name "Quad Damage"  modelindex 27  respawntime 120  mins {-15, -15, -15} ... }
//! ```

use std::rc::Rc;

use q3_base::{BString, Bounds};

use crate::script::{Loader, Reader, Result, Word};
use crate::weights::{Preferences, WeightFile};

/// Games have up to 256 kinds of item. Each entity is compared with all of them.
const MAX_KINDS: usize = 1024;

/// Every kind of item. Goals refer to one by its place in the file.
#[derive(Debug, Default)]
pub struct Catalogue(pub(super) Vec<ItemKind>);

#[derive(Debug, Default)]
pub(super) struct ItemKind {
    /// What maps and weight files call it.
    pub class: BString,
    /// What players call it.
    pub name: BString,
    /// How its entities are recognised.
    pub model: i32,
    pub respawn_time: f32,
    pub size: Bounds,
}

impl Catalogue {
    /// Reads the list of items.
    pub fn load(loader: Loader<'_>, file: &[u8]) -> Result<Self> {
        let script = loader.bot_file(file)?;
        let reader = &mut script.reader();
        let kinds = reader.all(ItemKind::parse)?;
        if kinds.len() > MAX_KINDS {
            return Err(reader.error(format_args!("there are more than {MAX_KINDS} kinds of item")));
        }
        Ok(Self(kinds))
    }

    /// Ties a bot's weights to the items that they name.
    pub fn preferences(&self, file: Rc<WeightFile>) -> Preferences {
        Preferences::new(file, self.0.iter().map(|kind| &kind.class[..]))
    }
}

impl ItemKind {
    fn parse(reader: &mut Reader<'_>) -> Result<Self> {
        reader.expect("iteminfo")?;
        let mut kind = Self { class: reader.string()?.into(), ..Self::default() };
        reader.block(|reader| {
            match reader.name()? {
                b"name" => kind.name = reader.string()?.into(),
                b"modelindex" => kind.model = reader.int()?,
                b"respawntime" => kind.respawn_time = reader.float()?,
                b"mins" => kind.size.min = reader.vector()?,
                b"maxs" => kind.size.max = reader.vector()?,
                // Item files have these fields, but bots have no use for their values.
                b"model" => _ = reader.string()?,
                b"type" | b"index" => _ = reader.int()?,
                other => return Err(reader.unexpected(Word::Name(other), "a field of an item")),
            }
            Ok(())
        })?;
        Ok(kind)
    }
}
