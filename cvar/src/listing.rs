//! Cvars as the console shows them, in ioquake3's layouts.

use q3_base::ByteSlice;

use crate::{Cvars, Flags, Reply, Variable};

/// The columns of a listing, before the one that marks the operator's own cvars.
const COLUMNS: [(Flags, u8); 8] = [
    (Flags::SERVERINFO, b'S'),
    (Flags::SYSTEMINFO, b's'),
    (Flags::USERINFO, b'U'),
    (Flags::READ_ONLY, b'R'),
    (Flags::COMMAND_LINE, b'I'),
    (Flags::ARCHIVE, b'A'),
    (Flags::LATCHED, b'L'),
    (Flags::CHEAT, b'C'),
];

impl Cvars {
    pub(crate) fn show(&self, slot: usize, reply: &mut Reply) {
        let (variable, text) = (self.variable(slot), self.values[slot].text());
        let default = if variable.flags.contains(Flags::READ_ONLY) {
            Vec::new()
        } else if text.eq_ignore_ascii_case(&variable.default) {
            b", the default".into()
        } else {
            [b" default:\"", variable.shown(&variable.default), b"^7\""].concat()
        };
        reply.say(&[b"\"", &variable.name, b"\" is:\"", variable.shown(text), b"^7\"", &default]);
        if let Some(pending) = &variable.pending {
            reply.say(&[b"latched: \"", variable.shown(pending), b"\""]);
        }
        reply.lines.extend(variable.description.iter().flat_map(|it| it.lines()).map(Into::into));
    }

    pub(crate) fn list(&self, pattern: &[u8], reply: &mut Reply) {
        for (variable, value) in self.iter().rev().filter(|(it, _)| is_listed(it, pattern)) {
            reply.say(&[&row(variable, value.text())]);
        }
        let (total, slots) = (self.iter().count(), self.values.len());
        let footer =
            [String::new(), format!("{total} total cvars"), format!("{slots} cvar indexes")];
        reply.lines.extend(footer.map(Into::into));
    }

    pub(crate) fn list_modified(&self, pattern: &[u8], reply: &mut Reply) {
        let mut total = 0;
        for (variable, value) in self.iter().rev() {
            let text = variable.pending.as_ref().map_or(value.text(), |text| text.as_bstr());
            if text == variable.default {
                continue;
            }
            total += 1;
            if is_listed(variable, pattern) {
                let default = variable.shown(&variable.default);
                reply.say(&[&row(variable, text), b", default \"", default, b"\""]);
            }
        }
        reply
            .lines
            .extend([String::new(), format!("{total} total modified cvars")].map(Into::into));
    }
}

/// A pattern need only match the start of a name.
fn is_listed(variable: &Variable, pattern: &[u8]) -> bool {
    q3_base::text::matches(&[pattern, b"*"].concat(), &variable.name)
}

fn row(variable: &Variable, text: &[u8]) -> Vec<u8> {
    let marks = COLUMNS.map(|(flag, mark)| if variable.flags.contains(flag) { mark } else { b' ' });
    let made = if variable.is_user_made() { b"? " } else { b"  " };
    [&marks[..], made, &variable.name, b" \"", variable.shown(text), b"\""].concat()
}
