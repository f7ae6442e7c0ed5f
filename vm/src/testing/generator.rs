//! Writes random programs with the shapes that a compiler produces.
//!
//! Each one ends, and does nothing that the two engines may see differently: it reads no local
//! before writing it, aims no wild pointer at the stack, and never looks at a NaN's bits.
//!
//! A function takes a pointer to 32 bytes and two integers. Its frame holds, from the bottom:
//! outgoing arguments, loop counters, a temporary, scalars, an array whose address escapes, and one
//! more scalar above that.

use std::fmt::Write;

use super::assembler::MNEMONICS;

const COUNTERS: usize = 24;
const MAX_NESTING: usize = 2;
const TEMPORARY: usize = COUNTERS + 4 * MAX_NESTING;
const SCALARS: usize = TEMPORARY + 4;
const ARRAY_SIZE: usize = 32;
/// Calls in loops multiply, so each function makes only a few.
const MAX_CALLS: usize = 3;

#[rustfmt::skip]
const CONSTANTS: &[&str] = &[
    "0", "1", "-1", "2", "3", "4", "7", "31", "32", "33", "127", "128", "-128", "-129", "255", "804",
    "4095", "4096", "-4096", "32768", "65535", "0x123456", "0x7fffffff", "0x80000000", "0xdeadbeef",
    "1.0", "-0.0", "0.5", "-2.75", "3.0e9", "-3.0e9", "2147483648.0", "0x7f800000", "0x7fc00000",
];

/// The source of a program for [`super::assemble`]. Any bytes will do, and more give a longer one.
pub fn generate(entropy: &[u8]) -> String {
    let mut generator = Generator { entropy, ..Generator::default() };
    generator.program();
    generator.text
}

#[derive(Default)]
struct Generator<'a> {
    entropy: &'a [u8],
    text: String,
    labels: usize,
    functions: usize,
    function: usize,
    scalars: usize,
    calls_left: usize,
    /// Nested crowds would be deeper than any operand stack that the JIT takes.
    in_crowd: bool,
    /// The label after each loop that is open.
    loop_exits: Vec<String>,
}

macro_rules! put {
    ($generator:expr, $($format:tt)*) => {{
        let line = format!($($format)*);
        writeln!($generator.text, "{line}").expect("a string takes anything");
    }};
}

impl Generator<'_> {
    /// Gives 0 once the entropy is used up, so the first choice is always the simplest.
    fn below(&mut self, count: usize) -> usize {
        self.entropy.split_off_first().map_or(0, |&byte| usize::from(byte) % count)
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn label(&mut self) -> String {
        self.labels += 1;
        format!("l{}", self.labels)
    }

    fn array(&self) -> usize {
        SCALARS + 4 * self.scalars
    }

    fn frame_size(&self) -> usize {
        self.array() + ARRAY_SIZE + 4
    }

    fn program(&mut self) {
        put!(self, "words seeds {}; space heap 8192", CONSTANTS.join(" "));
        put!(self, "vmMain: enter 24; const 64; arg 8; local 36; load4; arg 12");
        put!(self, "local 40; load4; arg 16; const f0; call; leave");
        self.functions = 1 + self.below(4);
        for function in 0..self.functions {
            self.function = function;
            self.function();
        }
    }

    fn function(&mut self) {
        self.scalars = self.pick(&[2, 5, 9, 20, 70]);
        self.calls_left = self.pick(&[MAX_CALLS, 0, MAX_CALLS]);
        let frame = self.frame_size();
        put!(self, "f{}: enter {frame}", self.function);
        for offset in (SCALARS..frame).step_by(4) {
            put!(self, "local {offset}; local {}; load4", frame + 12 + offset % 8);
            put!(self, "const {}; muli; store4", offset - SCALARS + 1);
        }
        for _ in 0..3 {
            self.block(3);
        }
        put!(self, "const 0");
        for offset in (SCALARS..frame).step_by(4) {
            put!(self, "const 31; muli; local {offset}; load4; bxor");
        }
        put!(self, "leave; push; leave");
    }

    fn block(&mut self, depth: usize) {
        for _ in 0..=self.below(5) {
            self.statement(depth);
        }
    }

    fn statement(&mut self, depth: usize) {
        match self.below(if depth == 0 { 10 } else { 16 }) {
            0..=2 => {
                put!(self, "local {}", self.scalar());
                self.value(3);
                put!(self, "store4");
            }
            3 | 4 => {
                self.address(2);
                self.value(2);
                put!(self, "store{}", self.pick(&[4, 4, 4, 2, 1]));
            }
            5 => self.float_assignment(),
            6 => {
                put!(self, "local {TEMPORARY}");
                self.value(2);
                put!(self, "store4; local {}", self.scalar());
                self.value(1);
                put!(self, "local {TEMPORARY}; load4; sub; store4");
            }
            7 => self.copy(),
            8 => self.block_syscall(),
            9 => self.exit(),
            10..=12 => self.choice(depth - 1),
            13 | 14 if self.loop_exits.len() < MAX_NESTING => self.repeat(depth - 1),
            15 if self.below(3) == 0 => self.switch(depth - 1),
            _ => self.block(depth - 1),
        }
    }

    /// The offset of a local or parameter that holds a plain number.
    fn scalar(&mut self) -> usize {
        match self.below(self.scalars + 3) {
            0 => self.frame_size() + 12,
            1 => self.frame_size() + 16,
            2 => self.frame_size() - 4,
            index => SCALARS + 4 * (index - 3),
        }
    }

    /// A pointer to 16 bytes that the program may write.
    fn address(&mut self, depth: usize) {
        match self.below(6) {
            0 => put!(self, "const {}", self.pick(&[4, 8, 9, 12, 64, -2, 0x4000_0004])),
            1 => put!(self, "local {}", self.array() + self.pick(&[0, 4, 8, 16, 2])),
            2 => {
                put!(self, "local {}; load4", self.frame_size() + 8);
                put!(self, "const {}; add", self.pick(&[0, 4, 8, 16, 1]));
            }
            3 => {
                self.value(depth);
                put!(self, "const 12; band; local {}; add", self.array());
            }
            _ => self.wild_address(depth),
        }
    }

    /// A pointer that wraps around to near address 0, from either side.
    fn wild_address(&mut self, depth: usize) {
        self.value(depth);
        put!(self, "const {}; band", self.pick(&["0xfc", "0xff00003f", "0xfff"]));
        if self.below(3) == 0 {
            put!(self, "const -32; bor");
        }
        put!(self, "const {}; add", self.pick(&[0, 4, 40, 132, -16, 600, 0x100_0000]));
    }

    fn value(&mut self, depth: usize) {
        match self.below(if depth == 0 { 4 } else { 18 }) {
            0 => put!(self, "const {}", self.pick(CONSTANTS)),
            1..=3 => put!(self, "local {}; load4", self.scalar()),
            4..=6 => {
                self.address(depth - 1);
                let loads =
                    ["load4", "load4", "load4", "load2", "load1", "load1; sex8", "load2; sex16"];
                put!(self, "{}", self.pick(&loads));
            }
            7 => {
                self.value(depth - 1);
                put!(self, "{}", self.pick(&["negi", "bcom", "sex8", "sex16", "cvif", "negf"]));
            }
            8 => {
                self.float(depth - 1);
                put!(self, "cvfi");
            }
            9 => self.division(depth - 1),
            10 => {
                let scalar = self.scalar();
                put!(self, "local {scalar}; load4; local {scalar}; local {scalar}; load4");
                put!(self, "const 1; add; store4");
            }
            11 | 12 if self.calls_left > 0 => self.call(depth - 1),
            13 if !self.in_crowd => self.crowd(),
            _ => {
                self.value(depth - 1);
                self.value(depth - 1);
                let ops = [
                    "add", "add", "sub", "muli", "mulu", "band", "bor", "bxor", "lsh", "rshi",
                    "rshu",
                ];
                put!(self, "{}", self.pick(&ops));
            }
        }
    }

    /// Keeps more values alive at once than there are registers.
    fn crowd(&mut self) {
        let count = self.pick(&[2, 4, 12, 24]);
        for index in 0..count {
            put!(
                self,
                "local {}; load4; const {index}; bxor",
                SCALARS + 4 * (index % self.scalars)
            );
        }
        self.in_crowd = true;
        self.value(1);
        self.in_crowd = false;
        put!(self, "{}", self.pick(&["", "arg 8; syscall 106; cvfi"]));
        put!(self, "{}", "sub; ".repeat(count));
    }

    fn division(&mut self, depth: usize) {
        self.value(depth);
        self.value(depth);
        if self.below(24) != 1 {
            put!(self, "const 1; bor");
        }
        put!(self, "{}", self.pick(&["divi", "divu", "modi", "modu"]));
    }

    fn float(&mut self, depth: usize) {
        match self.below(if depth == 0 { 2 } else { 7 }) {
            0 => self.value(depth),
            1 => {
                self.value(depth);
                put!(self, "cvif");
            }
            2 => {
                self.float(depth - 1);
                put!(self, "{}", self.pick(&["negf", "arg 8; syscall 106"]));
            }
            _ => {
                self.float(depth - 1);
                self.float(depth - 1);
                put!(self, "{}", self.pick(&["addf", "subf", "mulf", "divf"]));
            }
        }
    }

    fn float_assignment(&mut self) {
        let (scalar, is_number) = (self.scalar(), self.label());
        put!(self, "local {scalar}");
        self.float(3);
        put!(self, "store4; local {scalar}; load4; local {scalar}; load4; eqf {is_number}");
        put!(self, "local {scalar}; const 1.5; store4; {is_number}:");
    }

    /// The arguments wait on the operand stack, since working out one may call and overwrite another.
    fn call(&mut self, depth: usize) {
        self.calls_left -= 1;
        self.value(depth);
        self.value(depth);
        put!(self, "arg 16; arg 12");
        match self.below(2) {
            0 => put!(self, "const 128; arg 8"),
            _ => put!(self, "local {}; arg 8", self.array()),
        }
        let callee = self.function + 1 + self.below(3);
        let target = if callee < self.functions { format!("f{callee}") } else { "-8".to_owned() };
        match self.below(3) {
            0 => put!(self, "const {target}; call"),
            _ => {
                let pointer = self.label();
                put!(self, "words {pointer} {target}; const {pointer}; load4; call");
            }
        }
    }

    fn copy(&mut self) {
        let len = self.pick(&[12, 12, 4, 16, 0, 7, 20, 208]);
        for _ in 0..2 {
            if len <= 16 { self.address(1) } else { self.wild_address(1) }
        }
        put!(self, "block_copy {len}");
    }

    fn block_syscall(&mut self) {
        let len = self.pick(&[12, 16, 1, 0, -1, 24, 140, 300]);
        for _ in 0..2 {
            if len <= 16 { self.address(1) } else { put!(self, "const {}", 4 + self.below(200)) }
        }
        put!(self, "arg 12; arg 8; const {len}; arg 16");
        put!(self, "syscall {}; pop", self.pick(&[100, 101, 102]));
    }

    fn condition(&mut self, target: &str) {
        let branches: Vec<_> =
            MNEMONICS.split(' ').skip_while(|&name| name != "eq").take(16).collect();
        let branch = self.pick(&branches);
        for _ in 0..2 {
            let depth = self.below(3);
            if branch.ends_with('f') { self.float(depth) } else { self.value(depth) }
        }
        put!(self, "{branch} {target}");
    }

    /// A conditional `break` or `return`.
    fn exit(&mut self) {
        let stay = self.label();
        self.condition(&stay);
        match self.loop_exits.last().cloned() {
            Some(exit) => put!(self, "const {exit}; jump"),
            None if self.below(4) == 1 => put!(self, "local {}; load4; leave", self.scalar()),
            None => put!(self, "const {stay}; jump"),
        }
        put!(self, "{stay}:");
    }

    fn choice(&mut self, depth: usize) {
        let (otherwise, end) = (self.label(), self.label());
        self.condition(&otherwise);
        self.block(depth);
        if self.below(2) == 1 {
            put!(self, "const {end}; jump; {otherwise}:");
            self.block(depth);
            put!(self, "{end}:");
        } else {
            put!(self, "{otherwise}:");
        }
    }

    fn repeat(&mut self, depth: usize) {
        let counter = COUNTERS + 4 * self.loop_exits.len();
        let (body, test, exit) = (self.label(), self.label(), self.label());
        put!(self, "local {counter}; const 0; store4; const {test}; jump; {body}:");
        self.loop_exits.push(exit.clone());
        self.block(depth);
        self.loop_exits.pop();
        put!(self, "local {counter}; local {counter}; load4; const 1; add; store4");
        put!(self, "{test}: local {counter}; load4; const {}; lti {body}", 1 + self.below(3));
        put!(self, "{exit}:");
    }

    fn switch(&mut self, depth: usize) {
        let (table, cases) = (self.label(), [(); 4].map(|()| self.label()));
        put!(self, "words {table} {}", cases.join(" "));
        self.value(1);
        put!(self, "const 12; band; const {table}; add; load4; jump");
        for case in &cases[..3] {
            put!(self, "{case}:");
            self.block(depth.min(1));
        }
        put!(self, "{}:", cases[3]);
    }
}
