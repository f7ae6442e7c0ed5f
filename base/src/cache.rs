//! Hints to the processor's cache.
//!
//! A server sleeps between packets and wakes with cold caches, so much of its time goes in waiting
//! for memory, one line after another. Lines that are asked for ahead arrive side by side.

const LINE: usize = 64;

/// Starts to fetch all of `value`, and does not wait for it.
#[inline]
pub fn prefetch<T: ?Sized>(value: &T) {
    let start = std::ptr::from_ref(value).cast::<u8>();
    let skew = start.addr() % LINE;
    for offset in (0..skew + size_of_val(value)).step_by(LINE) {
        branches::prefetch_read_data::<_, 0>(start.wrapping_add(offset));
    }
}
