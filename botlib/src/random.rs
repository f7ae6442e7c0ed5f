//! The library's only source of chance.

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// A seeded generator, so that a match can be replayed, on a platform of either width.
#[derive(Clone, Debug)]
pub struct Random(Xoshiro256PlusPlus);

impl Random {
    /// The generator for this seed.
    pub fn new(seed: u64) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(seed))
    }

    /// From 0 up to, but not including, 1.
    pub fn unit(&mut self) -> f32 {
        self.0.random()
    }

    /// From -1 up to, but not including, 1.
    pub fn signed(&mut self) -> f32 {
        2.0 * (self.unit() - 0.5)
    }

    /// One of `choices`, each equally likely.
    pub fn pick<T>(&mut self, mut choices: impl Iterator<Item = T> + Clone) -> Option<T> {
        let count = choices.clone().count();
        choices.nth(self.0.random_range(0..count.max(1)))
    }

    /// The index of one of `weights`, as likely as its share of their sum, unless that sum is zero.
    pub fn weighted(&mut self, mut weights: impl Iterator<Item = f32> + Clone) -> Option<usize> {
        let mut left = self.unit() * weights.clone().sum::<f32>();
        weights.position(|weight| {
            left -= weight;
            left < 0.0
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_seed_gives_the_same_choices_on_every_platform() {
        let mut random = Random::new(1);
        assert_eq!((random.unit(), random.pick(0..1000)), (0.811_612_1, Some(747)));
    }
}
