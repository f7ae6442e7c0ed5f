//! The table of helper functions that each plugin is given.

mod answers;

use std::cell::RefMut;

use q3_abi::Result;
use q3_base::ByteSlice;
use q3_base::text::Escaped;
use serde_json::Value;

pub(crate) use answers::Answers;

use crate::calls::{Activation, Args};
use crate::engine::{TEXT_SIZE, address, pointer, text_at};
use crate::log::{Severity, TAG};
use crate::plugin::{Plugin, State};

pub(crate) const HELPER_COUNT: usize = 23;

macro_rules! helpers {
    ($($name:ident)*) => {
        /// The helpers, in the order of the table.
        #[derive(Clone, Copy)]
        pub(crate) enum Helper { $($name),* }

        const TABLE: [Helper; HELPER_COUNT] = [$(Helper::$name),*];
    };
}

helpers! {
    Log Format IsQvm SyscallName GameCallName CvarInt CvarText GameCode CopyWord InfoValue
    ConfigText ConfigInt ConfigBool ConfigTexts ConfigInts CopyConfigstring
    Broadcast Send RegisterFunction CallFunction Word Configstring GameFolder
}

impl Helper {
    pub fn numbered(place: i32) -> Option<Self> {
        TABLE.get(place as usize).copied()
    }

    /// What it gives when there is no engine to ask.
    pub fn empty_answer(self) -> isize {
        use Helper::*;
        /// An empty string, an empty list of strings and a count of none, all at once.
        static NOTHING: isize = 0;
        match self {
            Format | SyscallName | GameCallName | CvarText | GameCode | InfoValue | ConfigText
            | ConfigTexts | ConfigInts | Word | Configstring | GameFolder => address(&NOTHING),
            _ => 0,
        }
    }
}

impl Activation<'_> {
    /// Runs a helper for the plugin with this id, which is 0 before interface 4.
    ///
    /// # Safety
    /// `args` must be what that helper takes after the id. The shim has formatted any text, and put
    /// the log's arguments in the order text, severity, tag.
    pub(crate) unsafe fn help(&self, helper: Helper, id: isize, args: &Args) -> Result<isize> {
        let [a, b, c, d, ..] = *args;
        // SAFETY: each use below is of an argument that is a C string or null.
        let text = |word| unsafe { text_at(word) };
        // SAFETY: each use is of a syscall that takes the helper's arguments.
        let copy_text = |number| unsafe { self.copy_engine_text(number, [a, b, c]) }.map(|()| 0);
        // SAFETY: each use is of a syscall that takes the helper's argument and gives text.
        let engine_text = |number| unsafe { self.engine_text::<TEXT_SIZE>(number, a) };
        let (dialect, numbers) = (self.level.dialect, self.numbers());
        let answer = |text: &[u8]| self.answers().text(helper, text);
        Ok(match helper {
            Helper::Log if a == 0 => 0,
            Helper::Log => self.log_for(id, text(a), b as i32, text(c)).map(|()| 0)?,
            Helper::Format => answer(text(a)),
            Helper::IsQvm => (self.level.memory.start != 0).into(),
            Helper::SyscallName => address(dialect.syscalls.name(a as i32).as_ptr()),
            Helper::GameCallName => address(dialect.game_calls.name(a as i32).as_ptr()),
            Helper::CvarInt if text(a).is_empty() => 0,
            // SAFETY: the syscall takes a cvar's name.
            Helper::CvarInt => unsafe { self.call_engine(numbers.cvar_int, &[a]) }? as i32 as isize,
            Helper::CvarText if text(a).is_empty() => answer(b""),
            Helper::CvarText => answer(&engine_text(numbers.cvar_text)?),
            Helper::GameCode => answer(dialect.code.as_bytes()),
            Helper::GameFolder => answer(self.level.config.borrow().folders.game.as_bytes()),
            Helper::CopyWord | Helper::CopyConfigstring if b == 0 || c as i32 <= 0 => 0,
            Helper::CopyWord => copy_text(numbers.word)?,
            Helper::CopyConfigstring => copy_text(numbers.read_configstring)?,
            Helper::Word => answer(&engine_text(numbers.word)?),
            Helper::Configstring => answer(&engine_text(numbers.read_configstring)?),
            Helper::InfoValue => answer(&info_value(text(a), text(b))),
            Helper::ConfigText
            | Helper::ConfigInt
            | Helper::ConfigBool
            | Helper::ConfigTexts
            | Helper::ConfigInts => self.read_config(helper, &text(a).as_bstr().to_string()),
            Helper::Broadcast => self.deliver(id, None, [a, b, c])?,
            Helper::Send => self.deliver(id, Some(a), [b, c, d])?,
            Helper::RegisterFunction => self.level.register_function(id) as isize,
            Helper::CallFunction => {
                let module = self.level.module.as_ref().filter(|it| it.has_function(a as i32));
                let Some(module) = module else { return Ok(0) };
                let count = if c == 0 { 0 } else { (b as i32).max(0) as usize };
                // SAFETY: the helper is given that many integers.
                let arg = |index| unsafe { pointer::<i32>(c).add(index).read_unaligned() };
                let args: Vec<i32> = (0..count).map(arg).collect();
                self.if_game_is_ready(|| Ok(self.call_function(module, a as i32, &args)? as isize))?
            }
        })
    }

    /// `G_ARGS`.
    pub(crate) fn all_words(&self) -> Result<isize> {
        let text = self.joined_words()?;
        Ok(self.answers().all_words(&text))
    }

    fn answers(&self) -> RefMut<'_, Answers> {
        self.level.answers.borrow_mut()
    }

    fn log_for(&self, id: isize, text: &[u8], severity: i32, tag: &[u8]) -> Result {
        let tag = match self.level.with_id(id) {
            Some(plugin) => plugin.info.tag.clone(),
            None if tag.is_empty() => TAG.into(),
            None => Escaped(tag).to_string(),
        };
        self.log(Severity::numbered(severity), &tag, text)
    }

    fn read_config(&self, helper: Helper, path: &str) -> isize {
        let config = self.level.config.borrow();
        let value = config.get(path);
        match helper {
            Helper::ConfigInt => value.and_then(integer).unwrap_or(-1) as isize,
            Helper::ConfigBool => {
                let is_on = |it: &Value| it == true || it.as_i64().is_some_and(|it| it != 0);
                value.is_some_and(is_on).into()
            }
            Helper::ConfigTexts => self.answers().texts(helper, config.array(path)),
            Helper::ConfigInts => self.answers().numbers(helper, config.array(path)),
            _ => self.answers().text(helper, config.text(path).unwrap_or_default().as_bytes()),
        }
    }

    /// Gives a message to one plugin or to all, and counts who received it.
    fn deliver(&self, from: isize, to: Option<isize>, message: [isize; 3]) -> Result<isize> {
        let [name, data, len] = message;
        let is_addressed =
            |plugin: &Plugin| plugin.id != from && to.is_none_or(|to| to == plugin.id);
        let mut count = 0;
        for plugin in self.level.roster() {
            let listens = plugin.state.get() == State::Running && is_addressed(&plugin);
            if let Some(receiver) = plugin.receiver.filter(|_| listens) {
                // SAFETY: the receiver takes these, and the sender vouches for the message.
                unsafe { self.enter(receiver, &[from, name, data, len, to.is_none().into()]) }?;
                count += 1;
            }
        }
        Ok(count)
    }
}

fn integer(value: &Value) -> Option<i32> {
    value.as_i64()?.try_into().ok()
}

/// Unlike the engine's lookup, this one minds case, and finds a value that is spelt like the key.
fn info_value(info: &[u8], key: &[u8]) -> Vec<u8> {
    let rest = info.split_once_str(&[b"\\", key, b"\\"].concat()).map_or(&[][..], |(_, rest)| rest);
    rest.iter().copied().take_while(|&byte| byte != b'\\').collect()
}
