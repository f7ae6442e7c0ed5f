//! The first look at a function: is its shape regular, where are its labels, and which slots of its
//! frame can leave memory?
//!
//! Bytecode does not say how large a local is, and the fields of a struct look like separate locals.
//! But a pointer into an object only reaches upwards from where it was taken, so the slots below
//! the lowest address that escapes are touched only by name. Parameters are judged on their own,
//! since a variadic function takes the address of its last named one.

use super::Unsupported;
use super::ir::{MAX_VARIABLES, Value};
use crate::bytecode::instruction::{FIRST_ARGUMENT, Op, Width};
use crate::bytecode::verify::Instruction;
use crate::limits::MAX_COMPILED_FUNCTION;

/// Eight times what a compiler's output needs. It bounds how many values are alive at once.
const MAX_DEPTH: usize = 64;
/// Only so many words of locals are followed; what lies beyond them is nearly always an array.
const LOCAL_SLOTS: usize = 256;
const PARAMETER_SLOTS: usize = 24;

/// What is known about one instruction as the target of jumps.
#[derive(Clone, Copy, Default)]
pub(super) struct Site {
    pub references: u32,
    /// The length of the longest jump back to here, or 0 if there is none.
    pub loop_len: u32,
}

/// Where a word of the frame is kept.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Storage {
    Memory,
    Variable(Value),
    /// Nowhere: each read follows a write with no label in between. The number tells slots apart.
    Alias(u16),
}

#[derive(Clone, Copy)]
struct Slot {
    offset: i32,
    /// The label after which it was last written.
    written_after: Option<u32>,
    read_across_labels: bool,
    /// Something other than a whole-word load or store touches it.
    pinned: bool,
    storage: Storage,
}

#[derive(Default)]
pub(super) struct Survey {
    pub sites: Vec<Site>,
    frame_size: i32,
    local_slots: usize,
    slots: Vec<Slot>,
    lowest_escaping_local: i32,
    lowest_escaping_parameter: i32,
    /// For each operand, the offset into the frame if it is such an address.
    stack: Vec<Option<i32>>,
}

impl Survey {
    /// Looks at the function whose `code` starts at instruction `start`, and lists its variables.
    pub fn run(
        &mut self,
        code: &[Instruction],
        start: usize,
        homes: &mut Vec<i32>,
    ) -> Result<(), Unsupported> {
        if code.len() > MAX_COMPILED_FUNCTION {
            return Err(Unsupported::TooLong { at: start });
        }
        self.find_labels(code, start)?;
        self.clear_slots(code[0].operand);
        self.stack.clear();
        let mut label = 0;
        for (at, instruction) in code.iter().enumerate() {
            if self.sites[at].references > 0 {
                label = at as u32;
            }
            self.follow(instruction, label).ok_or(Unsupported::Operands { at: start + at })?;
        }
        self.choose_storage(homes);
        Ok(())
    }

    /// Where the word at this offset into the frame is kept.
    #[inline]
    pub fn storage(&self, offset: i32) -> Storage {
        let slot = self.slot_at(offset).filter(|_| offset % 4 == 0);
        slot.map_or(Storage::Memory, |slot| self.slots[slot].storage)
    }

    fn find_labels(&mut self, code: &[Instruction], start: usize) -> Result<(), Unsupported> {
        self.sites.clear();
        self.sites.resize(code.len(), Site::default());
        let mut has_computed_jump = false;
        for (at, instruction) in code.iter().enumerate() {
            let target = match instruction.op {
                Op::Branch(_) => instruction.operand,
                Op::Jump if code[at - 1].op == Op::Const => code[at - 1].operand,
                op => {
                    has_computed_jump |= op == Op::Jump;
                    continue;
                }
            };
            let target = (target as u32 as usize).wrapping_sub(start);
            if code.get(target).is_none_or(|target| !target.starts_statement) {
                return Err(Unsupported::Jump { at: start + at });
            }
            let site = &mut self.sites[target];
            site.references += 1;
            site.loop_len = at.saturating_sub(target) as u32;
        }
        // The jump's table is in data that the game can change, so any statement may be a target.
        if has_computed_jump {
            for (site, instruction) in self.sites.iter_mut().zip(code) {
                site.references += u32::from(instruction.starts_statement);
            }
        }
        Ok(())
    }

    fn clear_slots(&mut self, frame_size: i32) {
        self.frame_size = frame_size;
        self.local_slots = LOCAL_SLOTS.min(frame_size as usize / 4);
        (self.lowest_escaping_local, self.lowest_escaping_parameter) = (i32::MAX, i32::MAX);
        let locals = (0..).step_by(4).take(self.local_slots);
        let parameters = (frame_size..).step_by(4).take(PARAMETER_SLOTS);
        self.slots.clear();
        self.slots.extend(locals.chain(parameters).map(|offset| Slot {
            offset,
            written_after: None,
            read_across_labels: false,
            pinned: false,
            storage: Storage::Memory,
        }));
    }

    #[inline]
    fn slot_at(&self, offset: i32) -> Option<usize> {
        let word = |offset: i32| offset as u32 as usize / 4;
        if offset < self.frame_size {
            Some(word(offset)).filter(|&slot| slot < self.local_slots)
        } else {
            Some(self.local_slots + word(offset - self.frame_size))
                .filter(|&slot| slot < self.slots.len())
        }
    }

    /// Gives `None` if the operand stack is not used as a compiler would use it.
    #[inline]
    fn follow(&mut self, &Instruction { op, operand, .. }: &Instruction, label: u32) -> Option<()> {
        match op {
            Op::Local => self.stack.push(Some(operand)),
            Op::Const | Op::Push => self.stack.push(None),
            Op::Load(width) => {
                let address = self.stack.last_mut()?.take();
                if let Some(slot) = self.whole_slot(address, width) {
                    slot.read_across_labels |= slot.written_after != Some(label);
                }
            }
            Op::Store(width) => {
                self.pop_value()?;
                let address = self.stack.pop()?;
                if let Some(slot) = self.whole_slot(address, width) {
                    slot.written_after = Some(label);
                }
            }
            Op::Copy => {
                for offset in [self.stack.pop()?, self.stack.pop()?].into_iter().flatten() {
                    self.pin(offset, operand);
                }
            }
            Op::Argument => {
                self.pop_value()?;
                self.pin(operand, 4);
            }
            _ => {
                let (taken, added) = op.stack_effect();
                (0..taken).try_for_each(|_| self.pop_value())?;
                if added > 0 {
                    self.stack.push(None);
                }
            }
        }
        let leaves_block = matches!(op, Op::Branch(_) | Op::Jump | Op::Leave);
        (self.stack.len() <= if leaves_block { 0 } else { MAX_DEPTH }).then_some(())
    }

    /// Takes an operand that is used as data, so that an address escapes.
    #[inline]
    fn pop_value(&mut self) -> Option<()> {
        if let Some(offset) = self.stack.pop()? {
            // One past the end of the last local is still a pointer to a local.
            let lowest = if offset < self.frame_size + FIRST_ARGUMENT as i32 {
                &mut self.lowest_escaping_local
            } else {
                &mut self.lowest_escaping_parameter
            };
            *lowest = offset.min(*lowest);
        }
        Some(())
    }

    #[inline]
    fn whole_slot(&mut self, address: Option<i32>, width: Width) -> Option<&mut Slot> {
        let offset = address?;
        if width != Width::Word || offset % 4 != 0 {
            self.pin(offset, width as i32);
            return None;
        }
        self.slot_at(offset).map(|slot| &mut self.slots[slot])
    }

    fn pin(&mut self, offset: i32, len: i32) {
        let first = self.slots.partition_point(|slot| slot.offset + 4 <= offset);
        let end = offset.saturating_add(len);
        for slot in self.slots[first..].iter_mut().take_while(|slot| slot.offset < end) {
            slot.pinned = true;
        }
    }

    fn choose_storage(&mut self, homes: &mut Vec<i32>) {
        homes.clear();
        // Parameters come first, in case there are not enough variables.
        let order = (self.local_slots..self.slots.len()).chain(0..self.local_slots);
        for index in order {
            let lowest_escaping = if index < self.local_slots {
                self.lowest_escaping_local
            } else {
                self.lowest_escaping_parameter
            };
            let slot = &mut self.slots[index];
            if slot.pinned || slot.offset + 4 > lowest_escaping {
                continue;
            }
            if !slot.read_across_labels {
                slot.storage = Storage::Alias(index as u16);
            } else if homes.len() < MAX_VARIABLES {
                slot.storage = Storage::Variable(Value(homes.len() as u32));
                homes.push(slot.offset);
            }
        }
    }
}
