//! Random numbers. The digests depend on their sequence, which `rand` does not promise to keep.

use q3_base::{Bounds, Vec3};

pub struct Dice(pub u64);

impl Dice {
    pub fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 33) as usize % limit
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// A number from 0 up to 1.
    pub fn share(&mut self) -> f32 {
        self.below(1 << 24) as f32 / (1 << 24) as f32
    }

    pub fn inside(&mut self, Bounds { min, max }: Bounds) -> Vec3 {
        Vec3::from_fn(|axis| min[axis] + (max[axis] - min[axis]) * self.share())
    }

    /// A vector of at most `limit` along each axis.
    pub fn offset(&mut self, limit: f32) -> Vec3 {
        self.inside(Bounds::POINT.grown(limit))
    }
}
