//! Gives each value one place for its whole life.
//!
//! A set of registers is a word: bit `n` is integer register `n`, and bit `32 + n` is floating-point
//! register `n`. Temporaries choose first, since they are short and useless in memory. Variables
//! follow, the most used first, and take whichever is cheapest: a register that calls preserve, one
//! that is reloaded after each call, or their own slot in the guest frame.

use q3_base::set_bits;

use super::ir::{Function, MAX_VARIABLES};
use super::liveness::{Liveness, Usage, refill};
use super::target::{PRESERVED, VOLATILE};

const INTS: u64 = u32::MAX as u64;
/// Marks the position of a call among the registers in use. No target allocates this register.
const CALL: u64 = 1 << 63;
/// A temporary that lives longer goes to the stack unexamined, which keeps this pass linear.
const MAX_INTERVAL: usize = 256;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Location {
    /// A register, given as its bit in a set of registers.
    Register(u8),
    /// A variable's own slot.
    #[default]
    Home,
    /// A word of the host's stack, out of the guest's reach.
    Spill(u16),
}

#[derive(Default)]
pub(super) struct Allocation {
    pub locations: Vec<Location>,
    /// The preserved registers that the function uses, and so must save.
    pub saved: u64,
    /// The variables that calls would overwrite.
    pub volatile_variables: u64,
    /// For each word of the host's stack, the position from which it is free.
    spills: Vec<usize>,
    /// The registers in use just after each instruction.
    busy: Vec<u64>,
    by_weight: Vec<usize>,
}

impl Allocation {
    pub fn run(&mut self, function: &Function, liveness: &Liveness) {
        refill(&mut self.locations, function.value_count);
        self.spills.clear();
        (self.saved, self.volatile_variables) = (0, 0);
        self.busy.clear();
        self.busy.extend(liveness.points.iter().map(|point| if point.is_call { CALL } else { 0 }));
        // Temporaries are numbered in the order of their instructions.
        for (value, &usage) in liveness.usages.iter().enumerate().skip(function.homes.len()) {
            if usage.is_assigned() {
                self.locations[value] = self.place_temporary(usage);
            }
        }
        self.place_variables(function.homes.len(), liveness);
    }

    pub fn spill_size(&self) -> usize {
        4 * self.spills.len()
    }

    fn place_temporary(&mut self, usage: Usage) -> Location {
        let at = usage.assigned_at as usize;
        let end = (usage.last_read as usize).max(at + 1);
        if end - at <= MAX_INTERVAL {
            let busy = self.busy[at..end].iter().fold(0, |all, busy| all | busy);
            let free = class(usage) & !busy;
            let volatile = if busy & CALL == 0 { free & VOLATILE } else { 0 };
            let choices = [volatile, free & self.saved, free & PRESERVED];
            if let Some(register) = choices.into_iter().find_map(|set| set_bits(set).next()) {
                self.busy[at..end].iter_mut().for_each(|busy| *busy |= 1 << register);
                self.saved |= 1 << register & PRESERVED;
                return Location::Register(register as u8);
            }
        }
        let word = self.spills.iter().position(|&free_from| free_from <= at).unwrap_or_else(|| {
            self.spills.push(0);
            self.spills.len() - 1
        });
        self.spills[word] = end;
        Location::Spill(word as u16)
    }

    fn find_rivals(&self, liveness: &Liveness) -> [Rivals; MAX_VARIABLES] {
        let mut rivals = [Rivals::default(); MAX_VARIABLES];
        let mut busy = self.busy.iter();
        for stretch in liveness.points.chunk_by(|a, b| a.live == b.live) {
            let registers = busy.by_ref().take(stretch.len()).fold(0, |all, busy| all | busy);
            let calls: u32 =
                stretch.iter().map(|point| point.weight * u32::from(point.is_call)).sum();
            for variable in set_bits(stretch[0].live) {
                let rivals = &mut rivals[variable];
                rivals.registers |= registers;
                rivals.variables |= stretch[0].live;
                rivals.calls += calls;
            }
        }
        rivals
    }

    fn place_variables(&mut self, count: usize, liveness: &Liveness) {
        let mut rivals = self.find_rivals(liveness);
        self.by_weight.clear();
        self.by_weight.extend(0..count);
        self.by_weight.sort_by_key(|&variable| std::cmp::Reverse(liveness.usages[variable].weight));
        for &variable in &self.by_weight {
            let is_passed_in = liveness.points[0].live >> variable & 1 == 1;
            let usage = liveness.usages[variable];
            let Some(register) = rivals[variable].choose(usage, is_passed_in, self.saved) else {
                continue;
            };
            self.locations[variable] = Location::Register(register as u8);
            self.saved |= 1 << register & PRESERVED;
            self.volatile_variables |= (VOLATILE >> register & 1) << variable;
            for rival in set_bits(rivals[variable].variables) {
                rivals[rival].registers |= 1 << register;
            }
        }
    }
}

/// The registers, variables and calls that overlap a variable's lifetime.
#[derive(Clone, Copy, Default)]
struct Rivals {
    registers: u64,
    variables: u64,
    /// An estimate of how many calls run while it is live.
    calls: u32,
}

impl Rivals {
    /// The register that costs the fewest memory accesses, or none if the variable's own slot is as cheap.
    fn choose(self, usage: Usage, is_passed_in: bool, saved: u64) -> Option<usize> {
        let free = class(usage) & !self.registers;
        let around_calls = self.calls.saturating_mul(1 + u32::from(usage.is_assigned()));
        let choices = [(around_calls, VOLATILE), (0, saved), (2, PRESERVED)];
        let available = choices.into_iter().filter(|(_, set)| free & set != 0);
        let (cost, set) = available.min_by_key(|&(cost, _)| cost)?;
        (cost + u32::from(is_passed_in) < usage.weight).then(|| (free & set).ilog2() as usize)
    }
}

fn class(usage: Usage) -> u64 {
    if usage.floatness > 0 { !INTS & !CALL } else { INTS }
}
