//! Where cvars are kept, and how the server reads them.
//!
//! A cvar has a slot, which indexes two arrays: one of values and one of everything else. Declared
//! settings fill the first slots, table after table, and never move. The slot of a cvar that is
//! unset is used again.

use std::collections::HashMap;

use q3_base::{BStr, BString, ByteSlice};

use crate::{
    Author, Declaration, Flags, Maker, Refusal, Setting, SettingType, Table, Value, Variable,
};

/// How many generated tables can share a [`Cvars`]: one for each crate that declares settings.
pub const MAX_TABLES: usize = 8;
/// Eight times ioquake3's limit, which large mods stay within.
pub(crate) const MAX_VARIABLES: usize = 16_384;
/// A name must fit in an info string with room to spare.
pub(crate) const MAX_NAME_LEN: usize = 255;
/// Past the end of any array of slots, so that a handle of a missing table cannot read another's.
const NO_TABLE: usize = usize::MAX / 2;

/// Every cvar of a server.
#[derive(Clone, Debug)]
pub struct Cvars {
    table_starts: [usize; MAX_TABLES],
    pub(crate) values: Vec<Value>,
    pub(crate) variables: Vec<Option<Variable>>,
    /// By lower-case name.
    slots: HashMap<Vec<u8>, usize>,
    free_slots: Vec<usize>,
    made: u64,
    ignored: Vec<&'static str>,
    /// The flags of the cvars that have changed.
    pub(crate) changed: Flags,
    pub(crate) starting: bool,
}

impl Cvars {
    /// The settings of `tables` at their defaults. Call [`Self::finish_startup`] before serving.
    ///
    /// # Panics
    /// If two tables share a number or a name. So does any use of a handle from another table.
    pub fn new(tables: &[&'static Table]) -> Self {
        let mut cvars = Self {
            table_starts: [NO_TABLE; MAX_TABLES],
            values: Vec::new(),
            variables: Vec::new(),
            slots: HashMap::new(),
            free_slots: Vec::new(),
            made: 0,
            ignored: Vec::new(),
            changed: Flags::empty(),
            starting: true,
        };
        tables.iter().for_each(|table| cvars.declare(table));
        cvars
    }

    /// Adds the settings of another table.
    ///
    /// # Panics
    /// As [`Self::new`] does, or if a cvar has been made by name already.
    pub fn declare(&mut self, table: &'static Table) {
        let only_declared = self.declarations().count() == self.values.len();
        assert!(only_declared, "tables must be declared before any other cvar is made");
        self.ignored.extend(table.ignored);
        let start = &mut self.table_starts[usize::from(table.number)];
        assert_eq!(*start, NO_TABLE, "two settings tables have the number {}", table.number);
        *start = self.values.len();
        for declaration in table.declarations {
            let (name, default) = (declaration.name.as_bytes(), declaration.default.as_bytes());
            assert!(self.find(name).is_none(), "{} is declared twice", declaration.name);
            self.create(name, default, declaration.flags, Maker::Declared(declaration))
                .expect("a declared name is valid");
        }
    }

    /// Ends start-up. Until now the operator's values took effect at once, even for latched, cheat,
    /// developer and command-line settings.
    pub fn finish_startup(&mut self) {
        self.starting = false;
    }

    /// The current value.
    #[inline]
    pub fn get<T: SettingType>(&self, setting: Setting<T>) -> T::Output<'_> {
        T::read(&self.values[self.slot(setting)])
    }

    /// The current value of a setting of any type, as text.
    pub fn text<T>(&self, setting: Setting<T>) -> &BStr {
        self.values[self.slot(setting)].text()
    }

    /// The value that waits for a restart.
    pub fn pending<T>(&self, setting: Setting<T>) -> Option<&BStr> {
        self.variable(self.slot(setting)).pending.as_ref().map(|text| text.as_bstr())
    }

    /// A count that moves whenever the current or the pending value does. It is never 0 at first.
    #[inline]
    pub fn changes<T>(&self, setting: Setting<T>) -> i32 {
        self.values[self.slot(setting)].changes
    }

    /// Makes [`Self::take_changed`] report `flags`, for a change to something published with them.
    pub fn mark_changed(&mut self, flags: Flags) {
        self.changed |= flags;
    }

    /// What [`Self::take_changed`] would say.
    pub fn has_changed(&self, flags: Flags) -> bool {
        self.changed.intersects(flags)
    }

    /// Whether a cvar with any of `flags` has changed since the last call with those flags.
    pub fn take_changed(&mut self, flags: Flags) -> bool {
        let changed = self.has_changed(flags);
        self.changed.remove(flags);
        changed
    }

    /// The value of the cvar called `name`, in any case. It may be a secret: not for showing.
    pub fn value(&self, name: impl AsRef<[u8]>) -> Option<&Value> {
        self.find(name.as_ref()).map(|slot| &self.values[slot])
    }

    /// The facts about the cvar called `name`, in any case.
    pub fn lookup(&self, name: impl AsRef<[u8]>) -> Option<&Variable> {
        self.find(name.as_ref()).map(|slot| self.variable(slot))
    }

    /// The text that `vstr name` runs, and who wrote it. A password has none, since running it
    /// would show it.
    pub fn script(&self, name: impl AsRef<[u8]>) -> (&[u8], Author) {
        let is_private = |it: &Variable| {
            it.is_secret() && !it.is_user_made() || it.flags.contains(Flags::HIDDEN)
        };
        let slot = self.find(name.as_ref()).filter(|&slot| !is_private(self.variable(slot)));
        slot.map_or((b"", Author::Mod), |slot| {
            let text = self.values[slot].text();
            (text, self.variable(slot).author_of(text))
        })
    }

    /// Every cvar, oldest first.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (&Variable, &Value)> {
        self.having(Flags::empty())
    }

    /// The name and the value of each cvar that a level starts with and a mod can change.
    pub fn level_rules(&self) -> Vec<(BString, BString)> {
        let open =
            self.having(Flags::LATCHED).filter(|(it, _)| !it.flags.contains(Flags::PROTECTED));
        open.map(|(variable, value)| (variable.name.clone(), value.text().into())).collect()
    }

    /// Whether `name` is one of those that are accepted with no effect.
    pub fn is_ignored(&self, name: impl AsRef<[u8]>) -> bool {
        self.ignored.iter().any(|ignored| ignored.as_bytes().eq_ignore_ascii_case(name.as_ref()))
    }

    /// The cvars with all of `flags`, oldest first.
    pub(crate) fn having(&self, flags: Flags) -> std::vec::IntoIter<(&Variable, &Value)> {
        let slots = self.variables.iter().zip(&self.values);
        let mut found: Vec<_> = slots
            .filter_map(|(variable, value)| Some((variable.as_ref()?, value)))
            .filter(|(variable, _)| variable.flags.contains(flags))
            .collect();
        found.sort_by_key(|(variable, _)| variable.serial);
        found.into_iter()
    }

    pub(crate) fn slots_where(&self, test: impl Fn(&Variable) -> bool) -> Vec<usize> {
        let passes = |slot: &usize| self.variables[*slot].as_ref().is_some_and(&test);
        (0..self.variables.len()).rev().filter(passes).collect()
    }

    /// Whether the setting that carries the flag `switch` is on.
    pub(crate) fn is_on(&self, switch: Flags) -> bool {
        let mut declared = self.declarations().zip(&self.values);
        declared.any(|(it, value)| it.flags.contains(switch) && value.int() != 0)
    }

    /// The declarations, in the order of their slots.
    pub(crate) fn declarations(&self) -> impl Iterator<Item = &'static Declaration> + Clone {
        self.variables.iter().map_while(|variable| variable.as_ref()?.declaration())
    }

    #[inline]
    pub(crate) fn slot<T>(&self, setting: Setting<T>) -> usize {
        self.table_starts[usize::from(setting.table)] + usize::from(setting.index)
    }

    pub(crate) fn find(&self, name: &[u8]) -> Option<usize> {
        self.slots.get(&name.to_ascii_lowercase()).copied()
    }

    pub(crate) fn variable(&self, slot: usize) -> &Variable {
        self.variables[slot].as_ref().expect("the slot is in use")
    }

    pub(crate) fn variable_mut(&mut self, slot: usize) -> &mut Variable {
        self.variables[slot].as_mut().expect("the slot is in use")
    }

    pub(crate) fn create(
        &mut self,
        name: &[u8],
        text: &[u8],
        flags: Flags,
        maker: Maker,
    ) -> Result<usize, Refusal> {
        if name.len() > MAX_NAME_LEN || q3_base::info::reserved_byte(name).is_some() {
            return Err(Refusal::BadName(q3_base::text::cut(name, MAX_NAME_LEN).into()));
        }
        if self.slots.len() >= MAX_VARIABLES {
            return Err(Refusal::TooMany(name.into()));
        }
        let slot = self.free_slots.pop().unwrap_or_else(|| {
            self.values.push(Value::default());
            self.variables.push(None);
            self.values.len() - 1
        });
        self.variables[slot] = Some(Variable {
            name: name.into(),
            maker,
            flags,
            default: text.into(),
            pending: None,
            description: None,
            displaced: None,
            vouched: None,
            set_on_command_line: false,
            chosen: false,
            serial: self.made,
        });
        self.made += 1;
        self.slots.insert(name.to_ascii_lowercase(), slot);
        self.replace(slot, text.into());
        Ok(slot)
    }

    /// Stores a value that has passed every check.
    pub(crate) fn replace(&mut self, slot: usize, text: BString) {
        let variable = self.variable(slot);
        let (flags, declaration) = (variable.flags, variable.declaration());
        self.changed |= flags;
        self.values[slot].replace(text, declaration);
    }

    pub(crate) fn add_flags(&mut self, slot: usize, flags: Flags) {
        self.changed |= flags - self.variable(slot).flags;
        self.variable_mut(slot).flags |= flags;
    }

    pub(crate) fn remove(&mut self, slot: usize) {
        if let Some(variable) = self.variables[slot].take() {
            self.changed |= variable.flags;
            self.slots.remove(&variable.name.to_ascii_lowercase());
            self.values[slot] = Value::default();
            self.free_slots.push(slot);
        }
    }
}
