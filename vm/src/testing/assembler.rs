//! A QVM assembler for a small text format.
//!
//! Statements end at a newline or `;`, and `#` starts a comment.
//!
//! | Statement | Meaning |
//! |---|---|
//! | `name:` | a label for the next instruction; it may share a statement with it |
//! | `enter 16`, `const 7`, `load4`, `lti name`, ... | an instruction, by id's name for it |
//! | `syscall 3` | `const -4; call` |
//! | `words name 1 2 3` | named words of data |
//! | `string name some text` | a named C string, in which `\n` is a newline |
//! | `space name 64` | named zero bytes |
//!
//! A value is an integer (`-1`, `0xff`), a float (`1.5`) or a name. `leave` needs no operand.

use std::collections::HashMap;
use std::fmt::Write;

use crate::bytecode::image::MAGIC;
use crate::bytecode::instruction::{OPCODES, Op};

/// The name of each opcode, in order.
pub(super) const MNEMONICS: &str = "undef ignore break enter leave call push pop const local jump \
    eq ne lti lei gti gei ltu leu gtu geu eqf nef ltf lef gtf gef \
    load1 load2 load4 store1 store2 store4 arg block_copy sex8 sex16 \
    negi add sub divi divu modi modu muli mulu band bor bxor bcom lsh rshi rshu \
    negf addf subf divf mulf cvif cvfi";

const HEADER_SIZE: usize = 32;
const STACK_SIZE: usize = 64 << 10;

/// A version 1 QVM.
pub struct Assembled {
    /// The `.qvm` file.
    pub image: Vec<u8>,
    /// The `.map` file.
    pub map: String,
    names: HashMap<String, i32>,
}

impl Assembled {
    /// The instruction or address that has this name.
    ///
    /// # Panics
    /// If none has.
    pub fn address(&self, name: &str) -> i32 {
        *self.names.get(name).unwrap_or_else(|| panic!("`{name}` is not defined"))
    }

    fn value(&self, text: &str) -> i32 {
        let integer = match text.strip_prefix("0x") {
            Some(digits) => i64::from_str_radix(digits, 16),
            None => text.parse(),
        };
        match (integer, text.parse::<f32>()) {
            (Ok(integer), _) => integer as i32,
            (_, Ok(float)) if text.contains('.') => float.to_bits() as i32,
            _ => self.address(text),
        }
    }
}

/// A program whose names are not resolved yet.
#[derive(Default)]
struct Parsed<'a> {
    code: Vec<(usize, &'a str)>,
    data: Vec<u8>,
    /// Values that belong at offsets into the data.
    words: Vec<(usize, &'a str)>,
    names: HashMap<String, i32>,
    map: String,
    last_label: &'a str,
}

/// Assembles a program. Its first instruction is `vmMain`'s `enter`.
///
/// # Panics
/// If the text is not a program.
pub fn assemble(source: &str) -> Assembled {
    // Address 0 is the null pointer, so nothing is put there.
    let mut parsed = Parsed { data: vec![0; 4], ..Parsed::default() };
    for line in source.lines() {
        let code = line.split_once('#').map_or(line, |(code, _comment)| code);
        code.split(';').for_each(|statement| parsed.statement(statement));
    }
    let Parsed { code: instructions, mut data, words, names, map, .. } = parsed;
    let mut assembled = Assembled { image: Vec::new(), map, names };
    for (offset, value) in words {
        data[offset..][..4].copy_from_slice(&assembled.value(value).to_le_bytes());
    }
    let (mut code, mut frame) = (Vec::new(), 0);
    for &(opcode, operand) in &instructions {
        let op = OPCODES[opcode];
        let operand = match op {
            Op::Leave => frame,
            _ if op.operand_size() == 0 => 0,
            _ if let Some(number) = operand.strip_prefix("syscall") => {
                !assembled.value(number.trim())
            }
            _ => assembled.value(operand),
        };
        frame = if op == Op::Enter { operand } else { frame };
        code.push(opcode as u8);
        code.extend(&operand.to_le_bytes()[..op.operand_size()]);
    }
    let (count, data_offset) = (instructions.len(), HEADER_SIZE + code.len());
    let header =
        [MAGIC as usize, count, HEADER_SIZE, code.len(), data_offset, data.len(), 0, STACK_SIZE];
    assembled.image.extend(header.iter().flat_map(|&word| (word as u32).to_le_bytes()));
    assembled.image.extend(code.iter().chain(&data));
    assembled
}

fn first_word(text: &str) -> (&str, &str) {
    let (word, rest) = text.trim().split_once(' ').unwrap_or((text.trim(), ""));
    (word, rest.trim())
}

impl<'a> Parsed<'a> {
    fn statement(&mut self, statement: &'a str) {
        match first_word(statement) {
            ("", _) => {}
            (word, rest) if word.ends_with(':') => {
                self.last_label = word.trim_end_matches(':');
                self.define(self.last_label, self.code.len());
                self.statement(rest);
            }
            ("syscall", _) => {
                self.instruction("const", statement.trim());
                self.instruction("call", "");
            }
            (kind @ ("words" | "string" | "space"), rest) => self.data(kind, rest),
            (mnemonic, operand) => self.instruction(mnemonic, operand),
        }
    }

    fn define(&mut self, name: &str, value: usize) {
        let earlier = self.names.insert(name.to_owned(), value as i32);
        assert!(earlier.is_none(), "`{name}` is defined twice");
    }

    fn instruction(&mut self, mnemonic: &str, operand: &'a str) {
        let opcode = MNEMONICS.split(' ').position(|known| known == mnemonic);
        let opcode = opcode.unwrap_or_else(|| panic!("`{mnemonic}` is not an instruction"));
        let label = std::mem::take(&mut self.last_label);
        if OPCODES[opcode] == Op::Enter && !label.is_empty() {
            writeln!(self.map, "0 {:8x} {label}", self.code.len())
                .expect("a string takes anything");
        }
        self.code.push((opcode, operand));
    }

    fn data(&mut self, kind: &str, text: &'a str) {
        let (name, content) = first_word(text);
        self.define(name, self.data.len());
        match kind {
            "string" => self.data.extend(content.replace("\\n", "\n").bytes().chain([0])),
            "space" => self.data.extend(vec![0; content.parse().expect("a number of bytes")]),
            _ => {
                for value in content.split_whitespace() {
                    self.words.push((self.data.len(), value));
                    self.data.extend([0; 4]);
                }
            }
        }
        self.data.resize(self.data.len().next_multiple_of(4), 0);
    }
}
