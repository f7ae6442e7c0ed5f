//! Reads an input as a row of choices. Once it runs out, every choice is zero.

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

const ODD_FLOATS: [f32; 7] = [f32::NAN, f32::INFINITY, -f32::INFINITY, f32::MAX, -1e30, 1e-40, 7e4];

pub struct Choices<'a>(pub &'a [u8]);

impl<'a> Choices<'a> {
    pub fn remain(&self) -> bool {
        !self.0.is_empty()
    }

    pub fn byte(&mut self) -> u8 {
        self.0.split_off_first().copied().unwrap_or(0)
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[usize::from(self.byte()) % choices.len()].clone()
    }

    /// A count of two bytes, then that many.
    pub fn bytes(&mut self) -> &'a [u8] {
        let count = usize::from(u16::from_le_bytes([self.byte(), self.byte()])) % 2048;
        self.0.split_off(..count.min(self.0.len())).unwrap_or_default()
    }

    /// Most often a small number, as handles and indexes are.
    pub fn int(&mut self) -> i32 {
        match self.byte() % 16 {
            0 => 0,
            1..=4 => 1,
            5 | 6 => (self.byte() % 8).into(),
            7 | 8 => self.byte().into(),
            9 => self.pick(&[-1, i32::MIN, i32::MAX, 63, 64, 1022, 1023, 1024, 1 << 16]),
            10 => i32::from_le_bytes([(); 4].map(|()| self.byte())),
            _ => self.float().to_bits() as i32,
        }
    }

    /// Most often a coordinate on a small map.
    pub fn float(&mut self) -> f32 {
        match self.byte() {
            240.. => self.pick(&ODD_FLOATS),
            byte => f32::from(i16::from(byte) - 120) * self.pick(&[0.125, 1.0, 8.0]),
        }
    }
}

/// What [`Choices::bytes`] reads as `bytes`.
pub fn counted(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u16).to_le_bytes(), bytes].concat()
}

/// The same bytes each time for the same `seed`.
pub fn noise(seed: u64, length: usize) -> Vec<u8> {
    SmallRng::seed_from_u64(seed).random_iter().take(length).collect()
}
