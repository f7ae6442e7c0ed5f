//! Function names from a `.map` file. Each of its lines is a segment, a hexadecimal value and a
//! name; segment 0 is the code, where the value is the index of an instruction.

use std::collections::BTreeMap;

use q3_base::ByteSlice;
use q3_base::text::{Escaped, cut};

use super::verify::Functions;

/// Longer than any real identifier, and short enough for a line of a log.
const MAX_NAME: usize = 96;

pub(crate) struct Symbols(BTreeMap<usize, Box<[u8]>>);

impl Symbols {
    /// Lines that do not name a function are skipped.
    pub fn parse(text: &[u8], functions: &Functions) -> Self {
        let function = |line: &[u8]| {
            let mut fields = line.split(u8::is_ascii_whitespace).filter(|field| !field.is_empty());
            let (segment, value, name) = (fields.next()?, fields.next()?, fields.next()?);
            let start = i32::from_str_radix(str::from_utf8(value).ok()?, 16).ok()?;
            (segment == b"0" && functions.starting_at(start).is_some())
                .then(|| (start as usize, cut(name, MAX_NAME).into()))
        };
        let mut names = BTreeMap::new();
        names.extend(text.lines().filter_map(function));
        Self(names)
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// What a stack trace calls the function that starts at this instruction.
    pub fn name(&self, start: usize) -> String {
        match (self.0.get(&start), start) {
            (Some(name), _) => Escaped(name).to_string(),
            (None, 0) => "vmMain".to_owned(),
            (None, _) => format!("the function at instruction {start}"),
        }
    }
}
