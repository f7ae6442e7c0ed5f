//! Walks a function backwards to learn where each value is needed and how much it is used.
//!
//! On the way it drops what nothing reads, and merges an instruction with the next where that is
//! its only reader: a result goes straight to its variable, and a load becomes a memory operand.

use super::ir::{Function, Inst, Kind, Label, Operand, Value};
use crate::bytecode::instruction::Width;

/// Compiled loops settle within a round for each level of nesting. Code that needs more gets the
/// safe answer, that everything is live, so that compiling takes linear time.
const MAX_ROUNDS: usize = 8;

/// How one value is used.
#[derive(Clone, Copy, Default)]
pub(super) struct Usage {
    /// The position of the first instruction that assigns it, or 0 if none is left.
    pub assigned_at: u32,
    /// The position of a temporary's last reader, or 0 if it has none.
    pub last_read: u32,
    /// Its reads and writes, with those in loops counted several times.
    pub weight: u32,
    /// Above zero if it is treated as a float more often than as an integer.
    pub floatness: i32,
}

impl Usage {
    pub fn is_assigned(self) -> bool {
        self.assigned_at > 0
    }
}

/// What holds just after one instruction.
#[derive(Clone, Copy, Default)]
pub(super) struct Point {
    /// The variables that may yet be read.
    pub live: u64,
    /// A guess at how often it runs for each call of the function.
    pub weight: u32,
    pub is_call: bool,
}

/// A label or a jump, with what the straight run of code that ends in it does to variables.
#[derive(Clone, Copy)]
struct Run {
    last: Inst,
    /// Those that it reads before writing them.
    reads: u64,
    writes: u64,
}

#[derive(Clone, Copy, Default)]
struct AtLabel {
    live: u64,
    /// Whether the last walk has passed it, so that a jump to it goes backwards or forwards.
    passed: bool,
    heads_loop: bool,
}

#[derive(Default)]
pub(super) struct Liveness {
    pub usages: Vec<Usage>,
    pub points: Vec<Point>,
    labels: Vec<AtLabel>,
    runs: Vec<Run>,
    /// What is live at any label, and so at a computed jump.
    live_anywhere: u64,
}

impl Liveness {
    pub fn run(&mut self, function: &mut Function) {
        refill(&mut self.usages, function.value_count);
        refill(&mut self.points, function.insts.len());
        refill(&mut self.labels, function.len);
        self.live_anywhere = 0;
        if function.has_loops && !function.homes.is_empty() {
            self.summarise(function);
            if (0..MAX_ROUNDS).all(|_| self.spread()) {
                self.live_anywhere = u64::MAX >> (64 - function.homes.len());
                self.labels.iter_mut().for_each(|label| label.live = self.live_anywhere);
            }
        }
        self.prune(function);
    }

    /// What is live after `inst`, given what is live before the one that follows it.
    #[inline]
    fn live_after(&self, inst: &Inst, following: u64) -> u64 {
        match *inst {
            Inst::Branch { target, .. } => following | self.labels[target.0 as usize].live,
            Inst::Jump(target) => self.labels[target.0 as usize].live,
            Inst::Switch(_) => self.live_anywhere,
            Inst::Return(_) => 0,
            _ => following,
        }
    }

    fn summarise(&mut self, function: &Function) {
        self.runs.clear();
        let (mut reads, mut writes) = (0, 0);
        for mut inst in function.insts.iter().copied() {
            inst.inputs(|value, _| reads |= function.variable_bit(value) & !writes);
            if let Some((to, _)) = inst.output() {
                writes |= function.variable_bit(*to);
            } else if inst.ends_run() {
                self.runs.push(Run { last: inst, reads, writes });
                (reads, writes) = (0, 0);
            }
        }
    }

    /// One round of carrying reads back to the labels. Says whether anything changed.
    fn spread(&mut self) -> bool {
        let (mut live, mut changed) = (0, false);
        for run in self.runs.iter().rev() {
            live = self.live_after(&run.last, live);
            if let Inst::Label(label) = run.last {
                changed |= std::mem::replace(&mut self.labels[label.0 as usize].live, live) != live;
                self.live_anywhere |= live;
            }
            live = live & !run.writes | run.reads;
        }
        changed
    }

    fn prune(&mut self, function: &mut Function) {
        let (mut live, mut depth) = (0, 0);
        // The nearest later instruction that is kept.
        let mut next = 0;
        for at in (0..function.insts.len()).rev() {
            let mut inst = function.insts[at];
            if inst.ends_run() {
                live = self.live_after(&inst, live);
                depth = self.loop_depth(&inst, depth, live);
            }
            let weight = 1 << (2 * depth).min(8);
            self.points[at] = Point { live, weight, is_call: matches!(inst, Inst::Call(_)) };
            if let Some((&mut to, kind)) = inst.output() {
                let (usage, bit) = (&mut self.usages[to.0 as usize], function.variable_bit(to));
                let is_read = if bit == 0 { usage.weight > 0 } else { live & bit != 0 };
                if !is_read && !inst.has_effect() {
                    function.insts[at] = Inst::Nothing;
                    continue;
                }
                let only_read_next = bit == 0 && usage.last_read as usize == next;
                if only_read_next
                    && usage.weight == weight
                    && merge(inst, &mut function.insts[next])
                {
                    // Nothing lies between the two, so the pair can take the later one's place.
                    function.insts[at] = Inst::Nothing;
                    self.count_merged(function, inst, next, &mut live);
                    continue;
                }
                usage.floatness += kind as i32;
                usage.weight = usage.weight.saturating_add(weight);
                usage.assigned_at = at as u32;
                // An instruction with a side effect is kept, so even an unread output needs a register.
                self.points[at].live |= bit;
                live &= !bit;
            }
            self.count_reads(function, &inst, at, &mut live);
            next = at;
        }
    }

    /// Accounts for `inst`, which has become a part of the instruction at `at`.
    fn count_merged(&mut self, function: &Function, mut inst: Inst, at: usize, live: &mut u64) {
        let mut merged = function.insts[at];
        if let (Some((to, _)), Some((_, kind))) = (merged.output(), inst.output())
            && !matches!(inst, Inst::Load { .. })
        {
            self.usages[to.0 as usize].floatness += kind as i32;
        }
        self.count_reads(function, &inst, at, live);
    }

    #[inline(always)]
    fn count_reads(&mut self, function: &Function, inst: &Inst, at: usize, live: &mut u64) {
        let weight = self.points[at].weight;
        let copied_to = match inst {
            Inst::Move { to, .. } => self.usages[to.0 as usize].floatness.signum(),
            _ => 0,
        };
        inst.inputs(|value: Value, kind: Kind| {
            let usage = &mut self.usages[value.0 as usize];
            usage.last_read = usage.last_read.max(at as u32);
            usage.weight = usage.weight.saturating_add(weight);
            usage.floatness += kind as i32 + copied_to;
            *live |= function.variable_bit(value);
        });
    }

    /// Counts the loops around `inst`, and leaves what is live at a label for the jumps to it.
    #[inline]
    fn loop_depth(&mut self, inst: &Inst, depth: u32, live: u64) -> u32 {
        match *inst {
            Inst::Label(Label(label)) => {
                let label = &mut self.labels[label as usize];
                (label.live, label.passed) = (live, true);
                depth - u32::from(label.heads_loop)
            }
            Inst::Branch { target, .. } | Inst::Jump(target) => {
                let label = &mut self.labels[target.0 as usize];
                let opens = !label.passed && !label.heads_loop;
                label.heads_loop |= opens;
                depth + u32::from(opens)
            }
            _ => depth,
        }
    }
}

/// Makes `inst` a part of `reader`, which alone reads its output, if they are such a pair.
#[inline]
fn merge(mut inst: Inst, reader: &mut Inst) -> bool {
    if let (Inst::Move { to: target, from: Operand::Value(_) }, Some((to, _))) =
        (*reader, inst.output())
    {
        *to = target;
        *reader = inst;
        return true;
    }
    let Inst::Load { to, width: Width::Word, address, .. } = inst else { return false };
    let loaded = Operand::Value(to);
    let operand = match reader {
        Inst::Binary { left: Operand::Memory(_), .. }
        | Inst::Binary { right: Operand::Memory(_), .. }
        | Inst::Branch { left: Operand::Memory(_), .. }
        | Inst::Branch { right: Operand::Memory(_), .. } => return false,
        Inst::Binary { op, left, right: right @ Operand::Value(_), .. }
            if *left == loaded && op.commutes() =>
        {
            std::mem::swap(left, right);
            right
        }
        Inst::Binary { right, .. } | Inst::Branch { right, .. } if *right == loaded => right,
        Inst::Branch { left, .. } => left,
        _ => return false,
    };
    *operand = Operand::Memory(address);
    true
}

pub(super) fn refill<T: Clone + Default>(buffer: &mut Vec<T>, len: usize) {
    buffer.clear();
    buffer.resize(len, T::default());
}
