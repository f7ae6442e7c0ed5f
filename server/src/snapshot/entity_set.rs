//! A set of entity numbers, one bit each.

use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

use q3_abi::{EntityNum, MAX_CLIENTS, MAX_ENTITIES};

/// A set of entities that iterates in rising order, which is the order of a snapshot.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct EntitySet([u64; MAX_ENTITIES / 64]);

impl EntitySet {
    /// Adds an entity.
    #[inline]
    pub fn insert(&mut self, entity: EntityNum) {
        self.0[entity.index() / 64] |= 1 << (entity.index() % 64);
    }

    /// Whether it holds an entity.
    #[inline]
    pub fn contains(&self, entity: EntityNum) -> bool {
        self.0[entity.index() / 64] >> (entity.index() % 64) & 1 != 0
    }

    /// How many entities it holds.
    pub fn count(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// How many of them have the numbers of slots.
    pub fn count_clients(&self) -> usize {
        const { assert!(MAX_CLIENTS == 64) };
        self.0[0].count_ones() as usize
    }

    /// The entities, lowest number first.
    #[inline]
    pub fn iter(self) -> impl Iterator<Item = EntityNum> {
        let (mut index, mut word) = (0, self.0[0]);
        std::iter::from_fn(move || {
            while word == 0 {
                index += 1;
                word = *self.0.get(index)?;
            }
            let bit = word.trailing_zeros() as usize;
            word &= word - 1;
            EntityNum::new(index * 64 + bit)
        })
    }

    /// The same as a list.
    pub fn to_vec(self) -> Vec<EntityNum> {
        let mut list = Vec::with_capacity(self.count());
        list.extend(self.iter());
        list
    }

    #[inline]
    fn combine(self, other: Self, operation: impl Fn(u64, u64) -> u64) -> Self {
        Self(std::array::from_fn(|index| operation(self.0[index], other.0[index])))
    }
}

impl FromIterator<EntityNum> for EntitySet {
    fn from_iter<I: IntoIterator<Item = EntityNum>>(entities: I) -> Self {
        let mut set = Self::default();
        entities.into_iter().for_each(|entity| set.insert(entity));
        set
    }
}

impl BitOr for EntitySet {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.combine(other, |a, b| a | b)
    }
}

impl BitOrAssign for EntitySet {
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

impl BitAnd for EntitySet {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        self.combine(other, |a, b| a & b)
    }
}

impl Sub for EntitySet {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.combine(other, |a, b| a & !b)
    }
}
