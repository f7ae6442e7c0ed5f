//! A QVM's address space.
//!
//! ```text
//! | header | data, literals | zeroed ...     | stack | tail | zeros |
//!          0                                        size
//! ```
//!
//! The size is a power of two and every address is masked with it, so a wild pointer wraps around
//! instead of trapping; some mods rely on that. An access that starts near the end runs on into the
//! tail, which on Linux is a second mapping of the first pages and so wraps around as well. The
//! header belongs to the JIT, and no guest address reaches it. Nor does one reach the zeros,
//! which end any C string that native code reads here. Pages cost nothing until they are touched.

use std::cell::Cell;
use std::io;

use memmap2::{MmapMut, MmapRaw};

use super::image::Image;
use super::instruction::{FIRST_ARGUMENT, Width};
use crate::limits::{MAX_MEMORY, MEMORY_TAIL, STACK_SIZE};
use crate::{BytecodeError, SYSCALL_ARGS, intrinsics};

/// The size of the header and of the tail: a whole number of pages on any system.
pub(crate) const MARGIN: usize = MEMORY_TAIL;

/// Unused bytes on both sides of the stack. They let compiled code reach a little way beyond a
/// frame without masking.
pub(crate) const STACK_MARGIN: usize = 1 << 10;

/// The stack that the QVM assembler counts into the zeroed memory.
const DECLARED_STACK: usize = 64 << 10;

pub(crate) struct Memory {
    mapping: MmapRaw,
    mask: u32,
    is_mirrored: bool,
}

impl Memory {
    pub fn new(image: &Image<'_>) -> Result<Self, BytecodeError> {
        let statics = image.data.len() + image.zeroed_len.saturating_sub(DECLARED_STACK);
        let needed = statics as u64 + (STACK_SIZE + 2 * STACK_MARGIN) as u64;
        if needed > MAX_MEMORY as u64 {
            return Err(BytecodeError::TooMuchMemory(needed));
        }
        let size = (needed as usize).next_power_of_two();
        let refused =
            |error: io::Error| BytecodeError::OutOfMemory { size, reason: error.to_string() };
        let mapping = MmapMut::map_anon(MARGIN + size + 2 * MARGIN).map_err(refused)?;
        // Huge pages would make sparse arrays resident. A kernel without them refuses the advice.
        #[cfg(target_os = "linux")]
        let _ = mapping.advise(memmap2::Advice::NoHugePage);
        let mut memory =
            Self { mapping: mapping.into(), mask: size as u32 - 1, is_mirrored: false };
        memory.is_mirrored = memory.mirror_start().map_err(refused)?;
        memory.write(0, image.data);
        Ok(memory)
    }

    /// Maps the same fresh pages at address 0 and as the tail, if the system allows it.
    #[cfg(target_os = "linux")]
    fn mirror_start(&self) -> io::Result<bool> {
        use std::os::fd::FromRawFd;
        // SAFETY: the name is a C string.
        let descriptor = unsafe { libc::memfd_create(c"qvm".as_ptr(), libc::MFD_CLOEXEC) };
        // SAFETY: the descriptor is new, so nothing else owns it.
        let file = (descriptor >= 0).then(|| unsafe { std::fs::File::from_raw_fd(descriptor) });
        let Some(_open) = file.filter(|file| file.set_len(MARGIN as u64).is_ok()) else {
            return Ok(false);
        };
        let (access, sharing) =
            (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_SHARED | libc::MAP_FIXED);
        for offset in [0, self.size()] {
            let start = self.base().wrapping_add(offset).cast();
            // SAFETY: this replaces whole pages of our own mapping, which nothing has borrowed yet.
            if unsafe { libc::mmap(start, MARGIN, access, sharing, descriptor, 0) } != start {
                return Err(io::Error::last_os_error());
            }
        }
        Ok(true)
    }

    #[cfg(not(target_os = "linux"))]
    fn mirror_start(&self) -> io::Result<bool> {
        Ok(false)
    }

    /// How many bytes past the end are the same as those at the start.
    pub fn mirrored_len(&self) -> usize {
        if self.is_mirrored { MARGIN } else { 0 }
    }

    /// Zeroes everything, and then writes `data` at address 0.
    pub fn reset(&self, data: &[u8]) {
        let everything = self.starting_at(0);
        let kept =
            if self.discard_pages() { &everything[..self.mirrored_len()] } else { everything };
        intrinsics::clear(kept);
        self.write(0, data);
    }

    #[cfg(target_os = "linux")]
    fn discard_pages(&self) -> bool {
        let advice = memmap2::UncheckedAdvice::DontNeed;
        // SAFETY: private pages read as zero afterwards, which is a write like any other to memory
        // that is only ever seen as cells.
        unsafe { self.mapping.unchecked_advise_range(advice, MARGIN, self.size() + MARGIN) }.is_ok()
    }

    #[cfg(not(target_os = "linux"))]
    fn discard_pages(&self) -> bool {
        false
    }

    #[inline]
    pub fn size(&self) -> usize {
        self.mask as usize + 1
    }

    /// The address just above the stack.
    #[inline]
    pub fn stack_top(&self) -> u32 {
        (self.size() - STACK_MARGIN) as u32
    }

    /// The lowest address of the stack.
    #[inline]
    pub fn stack_bottom(&self) -> u32 {
        self.stack_top() - STACK_SIZE as u32
    }

    /// Where address 0 is.
    #[inline]
    pub fn base(&self) -> *mut u8 {
        self.mapping.as_mut_ptr().wrapping_add(MARGIN)
    }

    /// Everything from an address to the end of the tail.
    #[inline]
    pub fn starting_at(&self, address: u32) -> &[Cell<u8>] {
        let offset = address & self.mask;
        let len = (self.mask - offset) as usize + 1 + MARGIN;
        // SAFETY: the masked offset is below the size, so the range ends where the tail does.
        // The mapping is readable, writable and never borrowed as anything but cells.
        unsafe { std::slice::from_raw_parts(self.base().add(offset as usize).cast(), len) }
    }

    /// The same for a host address, if it lies in this memory or its tail.
    #[inline]
    pub fn starting_at_host(&self, address: usize) -> Option<&[Cell<u8>]> {
        let rest = self.starting_at(0).get(address.wrapping_sub(self.base().addr())..)?;
        (!rest.is_empty()).then_some(rest)
    }

    /// The host address of a guest pointer. Null stays null.
    pub fn host_address(&self, address: i32) -> isize {
        match address {
            0 => 0,
            _ => self.starting_at(address as u32).as_ptr().expose_provenance().cast_signed(),
        }
    }

    /// The outgoing arguments of the frame at this address.
    #[inline]
    pub fn arguments(&self, frame: u32) -> &[[Cell<u8>; 4]; SYSCALL_ARGS] {
        let (words, _) = self.starting_at(frame)[FIRST_ARGUMENT as usize..].as_chunks();
        words.first_chunk().expect("the tail is longer than any list of arguments")
    }

    #[inline]
    pub fn load(&self, width: Width, address: u32) -> i32 {
        let cells = self.starting_at(address);
        let word = u32::from_le_bytes(std::array::from_fn(|index| cells[index].get()));
        (word & u32::MAX >> (32 - 8 * width as u32)) as i32
    }

    #[inline]
    pub fn store(&self, width: Width, address: u32, value: i32) {
        let bytes = value.to_le_bytes();
        match width {
            Width::Byte => self.write(address, &bytes[..1]),
            Width::Half => self.write(address, &bytes[..2]),
            Width::Word => self.write(address, &bytes),
        }
    }

    /// Copies up to `len` bytes, stopping where the tail ends.
    #[inline]
    pub fn copy(&self, to: u32, from: u32, len: usize) {
        let to = self.starting_at(to);
        intrinsics::copy(&to[..len.min(to.len())], self.starting_at(from));
    }

    #[inline]
    pub fn write(&self, address: u32, bytes: &[u8]) {
        self.starting_at(address).iter().zip(bytes).for_each(|(cell, &byte)| cell.set(byte));
    }
}
