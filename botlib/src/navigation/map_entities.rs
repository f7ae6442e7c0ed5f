//! The entities as the map file lists them: `{ "key" "value" ... }`, numbered from 1.

use std::ops::Range;

use q3_base::number::{atof, atoi};
use q3_base::{Tokens, Vec3};
use rustc_hash::FxHashMap;

/// Goal code compares entities with each other. The game can spawn only 1,024 of them.
const MAX_MAP_ENTITIES: usize = 8192;

/// The kinds of inline model that bots know how to stand on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ModelKind {
    /// `func_plat`.
    Elevator,
    /// `func_bobbing`.
    BobbingPlatform,
    /// `func_door` or `func_static`.
    Floor,
}

impl ModelKind {
    fn of_class(class: &[u8]) -> Option<Self> {
        match &class.to_ascii_lowercase()[..] {
            b"func_plat" => Some(Self::Elevator),
            b"func_bobbing" => Some(Self::BobbingPlatform),
            b"func_door" | b"func_static" => Some(Self::Floor),
            _ => None,
        }
    }
}

/// Every entity of the map file.
#[derive(Debug, Default)]
pub struct MapEntities {
    /// All keys and values, end to end.
    text: Vec<u8>,
    /// Where in `text` each key starts, its value starts, and its value ends.
    pairs: Vec<[u32; 3]>,
    /// Each entity's part of `pairs`.
    entities: Vec<Range<usize>>,
    model_kinds: FxHashMap<i32, ModelKind>,
}

impl MapEntities {
    /// Reads entity text. At a fault it warns, and keeps the entities that came before.
    pub fn parse(text: &[u8]) -> Self {
        let mut parsed = Self::default();
        let mut tokens = Tokens::new(text);
        while let Some(opening) = tokens.next() {
            let number = parsed.entities.len() + 1;
            if number > MAX_MAP_ENTITIES {
                tracing::warn!("bots know only the first {MAX_MAP_ENTITIES} entities of the map");
                break;
            }
            if opening != b"{" || parsed.read_entity(&mut tokens).is_none() {
                tracing::warn!("map entity {number} lacks a brace; bots ignore it and the rest");
                break;
            }
        }
        let kind_of =
            |entity: MapEntity<'_>| Some((entity.model()?, ModelKind::of_class(entity.class())?));
        parsed.model_kinds = parsed.iter().filter_map(kind_of).collect();
        parsed
    }

    fn read_entity(&mut self, tokens: &mut Tokens<'_>) -> Option<()> {
        let first = self.pairs.len();
        while let key = tokens.next()?
            && key != b"}"
        {
            let offsets = [&[], key, tokens.next()?].map(|part: &[u8]| {
                self.text.extend_from_slice(part);
                self.text.len() as u32
            });
            self.pairs.push(offsets);
        }
        self.entities.push(first..self.pairs.len());
        Some(())
    }

    /// The entity with this number.
    pub fn get(&self, number: i32) -> Option<MapEntity<'_>> {
        let pairs = self.entities.get(usize::try_from(number).ok()?.checked_sub(1)?)?;
        Some(MapEntity { text: &self.text, pairs: &self.pairs[pairs.clone()] })
    }

    /// Every entity, in the map's order.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = MapEntity<'_>> {
        (1..=self.entities.len() as i32).filter_map(|number| self.get(number))
    }

    /// What an inline model is used for, if bots can stand on it.
    pub fn model_kind(&self, model: i32) -> Option<ModelKind> {
        self.model_kinds.get(&model).copied()
    }
}

/// One entity's keys. They are case-sensitive, and the last of two alike wins.
#[derive(Clone, Copy, Debug)]
pub struct MapEntity<'a> {
    text: &'a [u8],
    pairs: &'a [[u32; 3]],
}

impl<'a> MapEntity<'a> {
    /// A key's value.
    pub fn text(self, key: impl AsRef<[u8]>) -> Option<&'a [u8]> {
        let part = |from: u32, to: u32| &self.text[from as usize..to as usize];
        let found =
            self.pairs.iter().rfind(|&&[start, value, _]| part(start, value) == key.as_ref());
        found.map(|&[_, value, end]| part(value, end))
    }

    /// A key's value as an integer.
    pub fn int(self, key: impl AsRef<[u8]>) -> Option<i32> {
        self.text(key).map(atoi)
    }

    /// A key's value as a float.
    pub fn float(self, key: impl AsRef<[u8]>) -> Option<f32> {
        self.text(key).map(|text| atof(text) as f32)
    }

    /// A key's value as three floats; those that are missing are zero.
    pub fn vector(self, key: impl AsRef<[u8]>) -> Option<Vec3> {
        let mut words = self.text(key)?.split(u8::is_ascii_whitespace).filter(|it| !it.is_empty());
        Some(Vec3::from_fn(|_| words.next().map_or(0.0, |word| atof(word) as f32)))
    }

    /// Its `classname`, or nothing.
    pub fn class(self) -> &'a [u8] {
        self.text("classname").unwrap_or_default()
    }

    /// The number of its inline model, which the map writes as `*3`.
    pub fn model(self) -> Option<i32> {
        self.text("model").map(|name| name.get(1..).map_or(0, atoi))
    }
}
