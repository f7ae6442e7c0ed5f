//! Checked views of the game's memory.
//!
//! Guest memory is a slice of cells, because arguments overlap and nested calls write there while a
//! view is alive. Values are copied in and out, so nothing needs to be aligned.

use std::cell::Cell;
use std::marker::PhantomData;

use bytemuck::Pod;

/// A stretch of guest memory that outlives the syscall that named it. It keeps its module alive.
pub trait SharedMemory {
    /// The bytes. They never move.
    fn cells(&self) -> &[Cell<u8>];
}

/// Room for one `T` in guest memory.
#[derive(Clone, Copy, Debug)]
pub struct Place<'a, T> {
    cells: &'a [Cell<u8>],
    holds: PhantomData<T>,
}

impl<'a, T: Pod> Place<'a, T> {
    /// The `T` that starts `offset` bytes into `cells`, if it fits.
    #[inline]
    pub fn at(cells: &'a [Cell<u8>], offset: usize) -> Option<Self> {
        let cells = cells.get(offset..)?.get(..size_of::<T>())?;
        Some(Self { cells, holds: PhantomData })
    }

    /// Copies the value out.
    #[inline]
    pub fn get(self) -> T {
        let mut value = T::zeroed();
        copy_out(&self.cells[..size_of::<T>()], bytemuck::bytes_of_mut(&mut value));
        value
    }

    /// Copies `value` in.
    #[inline]
    pub fn set(self, value: T) {
        copy_in(&self.cells[..size_of::<T>()], bytemuck::bytes_of(&value));
    }

    /// One field, so that the rest need not be copied: `entity.field(|e| &e.shared.owner).get()`.
    ///
    /// # Panics
    /// If `select` returns anything but a part of its argument.
    #[inline(always)]
    pub fn field<F: Pod>(self, select: impl FnOnce(&T) -> &F) -> Place<'a, F> {
        // Only addresses are used, so the optimiser reduces this to a constant offset.
        let probe = T::zeroed();
        let offset = std::ptr::from_ref(select(&probe)).addr() - (&raw const probe).addr();
        Place::at(self.cells, offset).expect("a field lies inside its struct")
    }
}

/// An array in guest memory. As an argument it is a pointer followed by a count.
#[derive(Clone, Copy, Debug)]
pub struct Buffer<'a, T = u8> {
    cells: &'a [Cell<u8>],
    holds: PhantomData<T>,
}

impl<'a, T: Pod> Buffer<'a, T> {
    /// As many whole elements as fit in `cells`.
    #[inline]
    pub fn new(cells: &'a [Cell<u8>]) -> Self {
        Self { cells, holds: PhantomData }
    }

    /// How many elements fit.
    #[inline]
    pub fn capacity(self) -> usize {
        self.cells.len() / size_of::<T>()
    }

    /// The element at `index`, if it fits.
    #[inline]
    pub fn get(self, index: usize) -> Option<Place<'a, T>> {
        Place::at(self.cells, index.checked_mul(size_of::<T>())?)
    }

    /// Copies every element out.
    pub fn to_vec(self) -> Vec<T> {
        let mut values = vec![T::zeroed(); self.capacity()];
        copy_out(self.cells, bytemuck::cast_slice_mut(&mut values));
        values
    }

    /// Copies in as many of `values` as fit, and says how many that was.
    #[inline]
    pub fn fill(self, values: impl IntoIterator<Item = T>) -> usize {
        let slots = self.cells.chunks_exact(size_of::<T>()).zip(values);
        slots.fold(0, |count, (cells, value)| {
            copy_in(cells, bytemuck::bytes_of(&value));
            count + 1
        })
    }
}

impl Buffer<'_> {
    /// Copies in as much of `text` as fits before a NUL. An empty buffer is left alone.
    pub fn set_text(self, text: &[u8]) {
        if let Some(room) = self.cells.len().checked_sub(1) {
            let text = q3_base::text::cut(text, room);
            copy_in(self.cells, text);
            self.cells[text.len()].set(0);
        }
    }
}

#[inline]
fn copy_out(cells: &[Cell<u8>], bytes: &mut [u8]) {
    for (byte, cell) in bytes.iter_mut().zip(cells) {
        *byte = cell.get();
    }
}

#[inline]
fn copy_in(cells: &[Cell<u8>], bytes: &[u8]) {
    for (cell, byte) in cells.iter().zip(bytes) {
        cell.set(*byte);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::SharedEntity;

    #[test]
    fn a_field_is_written_in_place_at_any_alignment() {
        let cells = vec![Cell::new(0); 517];
        let entity = Place::<SharedEntity>::at(&cells, 1).unwrap();
        entity.field(|e| &e.shared.owner).set(7);
        assert_eq!((entity.get().shared.owner, cells[513].get()), (7, 7));
        assert!(Place::<SharedEntity>::at(&cells, 2).is_none());
    }

    #[test]
    fn text_is_cut_to_leave_room_for_its_nul() {
        let cells = vec![Cell::new(9); 4];
        Buffer::new(&cells[..3]).set_text(b"abcdef");
        Buffer::new(&cells[..0]).set_text(b"x");
        assert_eq!(Buffer::<u8>::new(&cells).to_vec(), b"ab\0\x09");
    }
}
