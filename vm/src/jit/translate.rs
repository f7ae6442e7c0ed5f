//! Turns a surveyed function into [`Inst`]s, by running its operand stack at compile time.
//!
//! Constants, frame addresses and added offsets stay symbolic until something needs them. Nothing
//! is ever read from the data segment, which the game or a plugin may change.

use super::ir::{Address, Callee, Function, Inst, Label, Operand, Value};
use super::known::{Known, Term};
use super::runtime::SQRT;
use super::survey::{Storage, Survey};
use super::{Layout, Unsupported};
use crate::bytecode::instruction::{Binary, Condition, FIRST_ARGUMENT, Op, Unary, Width};
use crate::bytecode::memory::STACK_MARGIN;
use crate::bytecode::verify::{Code, Instruction};

/// Copies of up to this many words, which vectors are, become loads and stores.
const MAX_INLINE_COPY: usize = 4;

pub(super) struct Translator<'a> {
    code: &'a Code,
    layout: Layout,
    pub function: Function,
    survey: Survey,
    /// The index of the function's first instruction.
    start: usize,
    reachable: bool,
    stack: Vec<Term>,
    /// What has been written to each [`Storage::Alias`] since the last label.
    aliases: Vec<(u16, Term)>,
    known: Known,
}

impl<'a> Translator<'a> {
    pub fn new(code: &'a Code, layout: Layout) -> Self {
        Self {
            code,
            layout,
            function: Function::default(),
            survey: Survey::default(),
            start: 0,
            reachable: true,
            stack: Vec::new(),
            aliases: Vec::new(),
            known: Known::default(),
        }
    }

    /// Replaces [`Self::function`] with the function of this number.
    pub fn translate(&mut self, number: usize) -> Result<(), Unsupported> {
        let span = self.code.functions.span(number);
        let code = &self.code.instructions[span.clone()];
        self.start = span.start;
        self.survey.run(code, span.start, &mut self.function.homes)?;
        let function = &mut self.function;
        function.insts.clear();
        function.value_count = function.homes.len();
        (function.len, function.frame_size) = (code.len(), code[0].operand);
        (function.has_calls, function.has_loops) = (false, false);
        self.begin_block(Inst::Nothing);
        let mut at = 1;
        while at < code.len() {
            let site = self.survey.sites[at];
            if site.references > 0 {
                self.begin_block(Inst::Label(Label(at as u32)));
                self.burn(site.loop_len as usize);
            }
            at += if self.reachable { self.instruction(code, at) } else { 1 };
        }
        if self.reachable { Err(Unsupported::NoReturn { at: span.start }) } else { Ok(()) }
    }

    fn begin_block(&mut self, first: Inst) {
        if let (Some(Inst::Jump(target)), Inst::Label(label)) = (self.function.insts.last(), first)
            && *target == label
        {
            self.function.insts.pop();
        }
        self.emit(first);
        self.reachable = true;
        self.stack.clear();
        self.aliases.clear();
        self.known.clear();
    }

    fn end_block(&mut self, last: Inst) {
        self.emit(last);
        self.reachable = false;
    }

    /// Every loop goes backwards somewhere, and pays there for the instructions that it may repeat.
    fn burn(&mut self, instructions: usize) {
        if instructions > 0 {
            self.function.has_loops = true;
            self.emit(Inst::Burn(instructions as i32));
        }
    }

    /// Translates the instruction at `at`, and says how many it has taken care of.
    #[inline]
    fn instruction(&mut self, code: &[Instruction], at: usize) -> usize {
        let Instruction { op, operand, .. } = code[at];
        let next = code.get(at + 1).map(|next| next.op);
        match op {
            // The verifier has refused code with an undefined instruction.
            Op::Undefined | Op::Ignore | Op::Enter => {}
            Op::Const if next == Some(Op::Jump) => self.end_block(Inst::Jump(self.label(operand))),
            Op::Const => self.stack.push(Term::Const(operand)),
            Op::Push => self.stack.push(Term::Const(0)),
            Op::Local => self.stack.push(Term::Frame(operand)),
            Op::Pop => _ = self.pop(),
            Op::Leave => {
                let result = self.pop_operand();
                self.end_block(Inst::Return(result));
            }
            Op::Jump => {
                let target = self.pop_operand();
                self.burn(code.len());
                self.end_block(Inst::Switch(target));
            }
            Op::Branch(condition) => return self.branch(condition, code, at),
            Op::Call => self.call(),
            Op::Load(width) => {
                let signed = matches!(
                    (width, next),
                    (Width::Byte, Some(Op::Unary(Unary::ExtendByte)))
                        | (Width::Half, Some(Op::Unary(Unary::ExtendHalf)))
                );
                let pointer = self.pop();
                let loaded = self.load(pointer, width, signed);
                self.stack.push(loaded);
                return 1 + usize::from(signed);
            }
            Op::Store(width) => {
                let (value, pointer) = (self.pop(), self.pop());
                self.store(pointer, width, value);
            }
            Op::Argument => {
                let value = self.pop();
                self.store(Term::Frame(operand), Width::Word, value);
            }
            Op::Copy => self.copy(operand),
            Op::Unary(op) => self.unary(op),
            Op::Binary(op) => {
                let (right, left) = (self.pop(), self.pop());
                let result = self.binary(op, left, right);
                self.stack.push(result);
            }
        }
        1
    }

    #[inline]
    fn emit(&mut self, inst: Inst) {
        self.function.insts.push(inst);
    }

    /// Emits an instruction that assigns a new temporary.
    #[inline]
    fn compute(&mut self, inst: impl FnOnce(Value) -> Inst) -> Value {
        let to = Value(self.function.value_count as u32);
        self.function.value_count += 1;
        self.emit(inst(to));
        to
    }

    fn label(&self, instruction: i32) -> Label {
        Label(instruction as u32 - self.start as u32)
    }

    #[inline]
    fn pop(&mut self) -> Term {
        self.stack.pop().expect("the survey has checked the operand stack")
    }

    fn pop_operand(&mut self) -> Operand {
        let term = self.pop();
        self.operand(term)
    }

    #[inline]
    fn operand(&mut self, term: Term) -> Operand {
        match term {
            Term::Const(value) => Operand::Const(value),
            Term::Sum(value, 0) => Operand::Value(value),
            _ => Operand::Value(self.compute(|to| assignment(to, term))),
        }
    }

    fn branch(&mut self, condition: Condition, code: &[Instruction], at: usize) -> usize {
        let (right, left) = (self.pop_operand(), self.pop_operand());
        let target = self.label(code[at].operand);
        // `if (a) break;` arrives as a branch over a jump, which one opposite branch can replace.
        if let [constant, jump, ..] = code[at + 1..]
            && (constant.op, jump.op) == (Op::Const, Op::Jump)
            && target.0 as usize == at + 3
            && self.survey.sites[at + 1].references == 0
        {
            self.survey.sites[at + 3].references -= 1;
            let target = self.label(constant.operand);
            self.emit(Inst::Branch { condition, when: false, left, right, target });
            return 3;
        }
        self.emit(Inst::Branch { condition, when: true, left, right, target });
        1
    }

    fn call(&mut self) {
        let target = self.pop_operand();
        let result = if target == Operand::Const(!SQRT) {
            let argument = self.load(Term::Frame(FIRST_ARGUMENT as i32), Width::Word, false);
            let from = self.operand(argument);
            self.known.clear();
            self.compute(|to| Inst::Sqrt { to, from })
        } else {
            self.emit_call(match target {
                Operand::Const(number @ ..0) => Callee::Syscall(!number),
                Operand::Const(start) => (self.code.functions.starting_at(start))
                    .map_or(Callee::Computed(target), |number| Callee::Function(number as u32)),
                _ => Callee::Computed(target),
            });
            self.compute(|to| Inst::Result { to })
        };
        self.stack.push(result.into());
    }

    fn emit_call(&mut self, callee: Callee) {
        self.function.has_calls = true;
        self.known.clear();
        self.emit(Inst::Call(callee));
    }

    fn unary(&mut self, op: Unary) {
        let result = match self.pop_operand() {
            Operand::Const(value) => Term::Const(op.apply(value)),
            from => self.compute(|to| Inst::Unary { op, to, from }).into(),
        };
        self.stack.push(result);
    }

    fn binary(&mut self, op: Binary, left: Term, right: Term) -> Term {
        if let (Term::Const(a), Term::Const(b)) = (left, right)
            && let Some(result) = op.apply(a, b)
        {
            return Term::Const(result);
        }
        match (op, left, right) {
            (_, Term::Const(_), Term::Sum(..) | Term::Frame(_)) if op.commutes() => {
                self.binary(op, right, left)
            }
            (Binary::Add, _, Term::Const(amount)) => left.plus(amount),
            (Binary::Sub, _, Term::Const(amount)) => left.plus(amount.wrapping_neg()),
            (Binary::Add, Term::Sum(a, offset), _) if offset != 0 => {
                self.binary(op, a.into(), right).plus(offset)
            }
            (Binary::Add, _, Term::Sum(b, offset)) if offset != 0 => {
                self.binary(op, left, b.into()).plus(offset)
            }
            _ => {
                let (left, right) = (self.operand(left), self.operand(right));
                self.compute(|to| Inst::Binary { op, to, left, right }).into()
            }
        }
    }

    /// The only way to an [`Address`]: whatever the pointer, the word there and the few after it
    /// lie inside the guest's memory or its tail.
    #[inline]
    fn address(&mut self, pointer: Term) -> Address {
        let in_frame = 0..self.function.frame_size + STACK_MARGIN as i32 / 2;
        match pointer {
            Term::Const(address) => Address::Fixed(address & self.layout.mask),
            Term::Frame(offset) if in_frame.contains(&offset) => Address::Frame(offset),
            // Where the tail mirrors the start, one masking serves all the fields of a struct.
            Term::Sum(base, offset) if (0..self.layout.mirrored).contains(&offset) => {
                Address::Wrapped(self.wrap(base.into()), offset)
            }
            _ => Address::Wrapped(self.wrap(pointer), 0),
        }
    }

    fn wrap(&mut self, pointer: Term) -> Value {
        if let Some(wrapped) = self.known.wrapped(pointer) {
            return wrapped;
        }
        let (from, offset) = match pointer {
            Term::Sum(base, offset) => (Operand::Value(base), offset),
            _ => (self.operand(pointer), 0),
        };
        let wrapped = self.compute(|to| Inst::Wrap { to, from, offset });
        self.known.add_wrapped(pointer, wrapped);
        wrapped
    }

    #[inline]
    fn storage(&self, pointer: Term, width: Width) -> Storage {
        match (pointer, width) {
            (Term::Frame(offset), Width::Word) => self.survey.storage(offset),
            _ => Storage::Memory,
        }
    }

    #[inline]
    fn load(&mut self, pointer: Term, width: Width, signed: bool) -> Term {
        match self.storage(pointer, width) {
            Storage::Variable(variable) => return variable.into(),
            Storage::Alias(slot) => {
                if let Some(&(_, content)) = self.aliases.iter().rfind(|alias| alias.0 == slot) {
                    return content;
                }
            }
            Storage::Memory => {}
        }
        let address = self.address(pointer);
        self.load_from(address, width, signed)
    }

    fn load_from(&mut self, address: Address, width: Width, signed: bool) -> Term {
        if width == Width::Word
            && let Some(content) = self.known.word(address)
        {
            return content;
        }
        let content = self.compute(|to| Inst::Load { to, width, signed, address }).into();
        if width == Width::Word {
            self.known.add_word(address, content);
        }
        content
    }

    #[inline]
    fn store(&mut self, pointer: Term, width: Width, value: Term) {
        match self.storage(pointer, width) {
            Storage::Variable(variable) => self.assign(variable, value),
            Storage::Alias(slot) => match self.aliases.iter_mut().find(|alias| alias.0 == slot) {
                Some(alias) => alias.1 = value,
                None => self.aliases.push((slot, value)),
            },
            Storage::Memory => {
                let address = self.address(pointer);
                self.store_to(address, width, value);
            }
        }
    }

    fn store_to(&mut self, address: Address, width: Width, value: Term) {
        let from = self.operand(value);
        self.emit(Inst::Store { width, address, from });
        self.known.forget_stored(address, self.layout.mask);
        if width == Width::Word {
            self.known.add_word(address, value);
        }
    }

    /// Terms that were read from the variable earlier move to a copy of its old value.
    fn assign(&mut self, variable: Value, value: Term) {
        let terms = || self.stack.iter().chain(self.aliases.iter().map(|alias| &alias.1));
        if terms().any(|term| term.reads(variable)) {
            let old = self.compute(|to| assignment(to, variable.into()));
            for term in
                self.stack.iter_mut().chain(self.aliases.iter_mut().map(|alias| &mut alias.1))
            {
                match term {
                    Term::Sum(read, _) if *read == variable => *read = old,
                    _ => {}
                }
            }
        }
        self.known.forget_variable(variable);
        self.emit(assignment(variable, value));
    }

    fn copy(&mut self, len: i32) {
        let (from, to) = (self.pop(), self.pop());
        let count = len as usize / 4;
        if len % 4 != 0 || count > MAX_INLINE_COPY {
            let (to, from) = (self.operand(to), self.operand(from));
            return self.emit_call(Callee::Copy { to, from, len });
        }
        // Every word is read before any is written, since the two may overlap.
        let (to, from) = (self.address(to), self.address(from));
        let mut words = [Term::Const(0); MAX_INLINE_COPY];
        for (index, word) in words[..count].iter_mut().enumerate() {
            *word = self.load_from(word_after(from, index), Width::Word, false);
        }
        for (index, &word) in words[..count].iter().enumerate() {
            self.store_to(word_after(to, index), Width::Word, word);
        }
    }
}

fn assignment(to: Value, term: Term) -> Inst {
    match term {
        Term::Const(value) => Inst::Move { to, from: Operand::Const(value) },
        Term::Frame(offset) => Inst::FrameAddress { to, offset },
        Term::Sum(value, 0) => Inst::Move { to, from: Operand::Value(value) },
        Term::Sum(value, amount) => {
            let (left, right) = (Operand::Value(value), Operand::Const(amount));
            Inst::Binary { op: Binary::Add, to, left, right }
        }
    }
}

fn word_after(address: Address, words: usize) -> Address {
    let bytes = 4 * words as i32;
    match address {
        Address::Frame(offset) => Address::Frame(offset + bytes),
        Address::Fixed(offset) => Address::Fixed(offset + bytes),
        Address::Wrapped(index, offset) => Address::Wrapped(index, offset + bytes),
    }
}
