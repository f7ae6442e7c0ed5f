//! The memory in which helpers give their answers.
//!
//! Each helper cycles through buffers of its own, because plugins use one answer while they ask for
//! the next.

use serde_json::Value;

use super::{HELPER_COUNT, Helper};
use crate::engine::{TEXT_SIZE, address};

/// An answer stays valid until its helper has been called this many more times.
const BUFFERS_PER_HELPER: usize = 16;

#[derive(Default)]
struct Buffer {
    bytes: Vec<u8>,
    pointers: Vec<isize>,
    numbers: Vec<i32>,
}

impl Buffer {
    /// Stores C strings, one after another.
    fn store<'a>(&mut self, texts: impl IntoIterator<Item = &'a [u8]>) -> isize {
        self.bytes.clear();
        // A plugin may append to an answer, or keep it for too long: both stay in this allocation.
        self.bytes.reserve(TEXT_SIZE);
        for text in texts {
            self.bytes.extend_from_slice(text);
            self.bytes.push(0);
        }
        address(self.bytes.as_mut_ptr())
    }
}

#[derive(Default)]
struct Ring {
    buffers: Vec<Buffer>,
    turn: usize,
}

#[derive(Default)]
pub(crate) struct Answers {
    rings: [Ring; HELPER_COUNT],
    all_words: Buffer,
}

impl Answers {
    fn next(&mut self, helper: Helper) -> &mut Buffer {
        let Ring { buffers, turn } = &mut self.rings[helper as usize];
        buffers.resize_with(BUFFERS_PER_HELPER, Buffer::default);
        *turn = (*turn + 1) % BUFFERS_PER_HELPER;
        &mut buffers[*turn]
    }

    pub fn text(&mut self, helper: Helper, text: &[u8]) -> isize {
        self.next(helper).store([text])
    }

    /// The answer to `G_ARGS`, which lasts until the next.
    pub fn all_words(&mut self, text: &[u8]) -> isize {
        self.all_words.store([text])
    }

    /// The strings among `values`, then a null pointer.
    pub fn texts(&mut self, helper: Helper, values: &[Value]) -> isize {
        let texts = || values.iter().filter_map(Value::as_str).map(str::as_bytes);
        let buffer = self.next(helper);
        let mut at = buffer.store(texts());
        buffer.pointers.clear();
        for text in texts() {
            buffer.pointers.push(at);
            at += text.len().cast_signed() + 1;
        }
        buffer.pointers.push(0);
        address(buffer.pointers.as_mut_ptr())
    }

    /// The count of the integers among `values`, then each of them.
    pub fn numbers(&mut self, helper: Helper, values: &[Value]) -> isize {
        let numbers = &mut self.next(helper).numbers;
        numbers.clear();
        numbers.extend(values.iter().filter_map(super::integer));
        numbers.insert(0, numbers.len() as i32);
        address(numbers.as_mut_ptr())
    }
}
