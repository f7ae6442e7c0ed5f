//! Finding out what there is.

use q3_abi::Result;
use q3_base::text::{Escaped, matches};
use q3_cvar::Command;

use crate::Server;
use crate::console::table;

pub fn help(server: &mut Server, Command { words, .. }: &Command) -> Result {
    let name = words.get(1);
    if name.is_empty() {
        return server.reply("help NAME explains a command or a setting. cmdlist and cvarlist list them; Tab completes them.");
    }
    if let Some((name, usage, help)) =
        table::descriptions().find(|(known, ..)| name.eq_ignore_ascii_case(known.as_bytes()))
    {
        server.reply(format!("{name} {usage}").trim_end())?;
        return server.reply(help);
    }
    if let Some(reason) = table::lacking(name) {
        return server.reply(reason);
    }
    if table::is_meaningless(name) {
        return server.reply(format_args!(
            "{name} is accepted for the sake of old configs, and has no effect."
        ));
    }
    if let Some(lines) = server.cvars.help(name) {
        return lines.iter().try_for_each(|line| server.reply_with(&[line]));
    }
    let suggestion = server.nearest_word(name).map(|nearest| format!(" Did you mean {nearest}?"));
    server.reply(format_args!(
        "There is no command or setting called {}.{}",
        Escaped(name),
        suggestion.unwrap_or_default()
    ))
}

pub fn cmdlist(server: &mut Server, Command { words, .. }: &Command) -> Result {
    let pattern = [words.get(1), &b"*"[..]].concat();
    let mut names: Vec<_> =
        table::names().filter(|name| matches(&pattern, name.as_bytes())).collect();
    names.sort_by_key(|name| name.to_ascii_lowercase());
    names.iter().try_for_each(|name| server.reply(name))?;
    server.reply(format_args!("{} commands", names.len()))
}
