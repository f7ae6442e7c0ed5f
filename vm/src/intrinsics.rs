//! The C library of bytecode, with ioquake3's results. Maths goes through `double`, as it does in C.

use std::cell::Cell;

use q3_abi::syscalls::IntrinsicCalls;
use q3_abi::{Place, Pointer, Result};
use q3_base::{Axes, Vec3, trig};

const PAGE: usize = 4096;

/// The handlers of the memory and maths syscalls, which need no engine state.
#[derive(Clone, Copy, Debug, Default)]
pub struct Intrinsics;

/// Copies as much as both ranges hold. They may overlap.
#[inline]
pub(crate) fn copy(to: &[Cell<u8>], from: &[Cell<u8>]) {
    let len = to.len().min(from.len());
    // SAFETY: both ranges hold `len` bytes, and cells may be written through a shared reference.
    unsafe { std::ptr::copy(from.as_ptr(), to.as_ptr().cast_mut(), len) }
}

#[inline]
pub(crate) fn fill(to: &[Cell<u8>], byte: u8) {
    // SAFETY: the range is the slice's own, and cells may be written through a shared reference.
    unsafe { to.as_ptr().cast_mut().write_bytes(byte, to.len()) }
}

/// Zeroes a range, apart from the pages that are zero already. Those that were never written then
/// take no memory, and little of the cache when the game looks through its unused entities.
pub(crate) fn clear(cells: &[Cell<u8>]) {
    let is_used = |page: &&[Cell<u8>]| page.iter().fold(0, |all, cell| all | cell.get()) != 0;
    cells.chunks(PAGE).filter(is_used).for_each(|page| fill(page, 0));
}

#[inline]
fn range(start: Pointer<'_>, len: i32) -> Result<&[Cell<u8>]> {
    match usize::try_from(len) {
        Ok(0) | Err(_) => Ok(&[]),
        Ok(len) => start.bytes(len),
    }
}

impl IntrinsicCalls for Intrinsics {
    #[inline]
    fn memset(&mut self, to: Pointer<'_>, byte: i32, len: i32) -> Result<i32> {
        match (range(to, len)?, byte as u8) {
            (to, 0) if to.len() >= 16 * PAGE => clear(to),
            (to, byte) => fill(to, byte),
        }
        Ok(0)
    }

    #[inline]
    fn memcpy(&mut self, to: Pointer<'_>, from: Pointer<'_>, len: i32) -> Result<i32> {
        copy(range(to, len)?, range(from, len)?);
        Ok(0)
    }

    #[inline]
    fn strncpy(&mut self, to: Pointer<'_>, from: Pointer<'_>, len: i32) -> Result<i32> {
        let address = to.address();
        let (to, from) = (range(to, len)?, range(from, len)?);
        let text_len = from.iter().take(to.len()).take_while(|cell| cell.get() != 0).count();
        let (text, padding) = to.split_at(text_len);
        copy(text, from);
        fill(padding, 0);
        Ok(address)
    }

    fn sin(&mut self, radians: f32) -> Result<f32> {
        Ok(trig::sin(radians))
    }

    fn cos(&mut self, radians: f32) -> Result<f32> {
        Ok(trig::cos(radians))
    }

    fn atan2(&mut self, y: f32, x: f32) -> Result<f32> {
        Ok(f64::from(y).atan2(x.into()) as f32)
    }

    fn sqrt(&mut self, value: f32) -> Result<f32> {
        Ok(value.sqrt())
    }

    fn multiply_matrices(
        &mut self,
        left: Place<'_, [Vec3; 3]>,
        right: Place<'_, [Vec3; 3]>,
        out: Place<'_, [Vec3; 3]>,
    ) -> Result {
        let [a, b, c] = right.get();
        out.set(left.get().map(|row| a * row.x + b * row.y + c * row.z));
        Ok(())
    }

    fn angle_vectors(
        &mut self,
        angles: Vec3,
        forward: Option<Place<'_, Vec3>>,
        right: Option<Place<'_, Vec3>>,
        up: Option<Place<'_, Vec3>>,
    ) -> Result {
        let axes = Axes::from_angles(angles);
        for (out, axis) in [(forward, axes.forward), (right, axes.right), (up, axes.up)] {
            if let Some(out) = out {
                out.set(axis);
            }
        }
        Ok(())
    }

    fn perpendicular(&mut self, out: Place<'_, Vec3>, to: Vec3) -> Result {
        // The axis least aligned with `to` loses the least when it is flattened onto its plane.
        let sizes = to.map(f32::abs).to_array();
        let smaller = |best: (usize, f32), axis: usize| {
            if sizes[axis] < best.1 { (axis, sizes[axis]) } else { best }
        };
        let (least, _) = (0..3).fold((0, 1.0), smaller);
        let axis = Vec3::from_fn(|index| f32::from(index == least));
        let scale = 1.0 / to.dot(to);
        out.set((axis - to * scale * (to.dot(axis) * scale)).normalized());
        Ok(())
    }

    fn floor(&mut self, value: f32) -> Result<f32> {
        Ok(value.floor())
    }

    fn ceil(&mut self, value: f32) -> Result<f32> {
        Ok(value.ceil())
    }

    fn test_print_int(&mut self, _text: Pointer<'_>, _value: i32) -> Result {
        Ok(())
    }

    fn test_print_float(&mut self, _text: Pointer<'_>, _value: f32) -> Result {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clearing_finds_a_lone_byte_anywhere_and_stays_in_its_range() {
        let cells = vec![Cell::new(0); 3 * PAGE + 9];
        let last = cells.len() - 1;
        [0, 1, 2 * PAGE, last - 1, last].iter().for_each(|&at| cells[at].set(7));
        clear(&cells[1..last]);
        assert!((0..=last).filter(|&at| cells[at].get() != 0).eq([0, last]));
    }
}
