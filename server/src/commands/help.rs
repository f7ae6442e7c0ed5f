//! Finding out what there is.

use q3_base::text::{Escaped, matches};
use q3_cvar::Command;

use super::advice::nearest_word;
use super::table::{self, Running};
use crate::parts::Parts;

/// The commands of id's game, which nearly every mod keeps.
const GAME_COMMANDS: [[&str; 3]; 8] = [
    ["addbot", "<name> [skill 1-5] [team] [delay in ms] [shown name]", "Adds a bot."],
    ["botlist", "", "Lists the bots that can be added."],
    ["forceteam", "<player> <team>", "Moves a player to a team."],
    ["addip", "<address>", "Adds an address to the game's own ban list, g_banIPs."],
    ["removeip", "<address>", "Takes an address off that list."],
    ["listip", "", "Shows that list."],
    ["entitylist", "", "Lists the entities."],
    ["game_memory", "", "Shows how much of its memory the game has used."],
];

pub fn help(Parts { env, features, .. }: &mut Parts, _: Running<'_>, command: &Command) {
    let (name, output) = (command.words.get(1), &mut env.output);
    let is_meant = |[known, ..]: &[&str; 3]| name.eq_ignore_ascii_case(known.as_bytes());
    if name.is_empty() {
        output.line("help NAME explains a command or a setting. cmdlist and cvarlist list them; Tab completes them.");
    } else if let Some([name, usage, help]) = table::descriptions(features).find(is_meant) {
        output.line(format!("{name} {usage}").trim_end());
        output.line(help);
    } else if let Some(reason) = table::lacking(name) {
        output.line(reason);
    } else if table::is_meaningless(name) {
        output.line(format_args!(
            "{name} is accepted for the sake of old configs, and has no effect."
        ));
    } else if let Some(lines) = env.cvars.help(name) {
        lines.iter().for_each(|line| output.line_of(&[line]));
    } else if let Some([name, usage, help]) = GAME_COMMANDS.into_iter().find(is_meant) {
        output.line(format!("{name} {usage}").trim_end());
        output.line(format_args!("{help} It is the game's command, so a mod may have changed it."));
    } else {
        let nearest = nearest_word(&env.cvars, features, name);
        let suggestion = nearest.map(|it| format!(" Did you mean {it}?")).unwrap_or_default();
        output.line(format_args!(
            "{} is not a setting or one of the server's commands. It may be one of the mod's.{suggestion}",
            Escaped(name)
        ));
    }
}

pub fn cmdlist(Parts { env, features, .. }: &mut Parts, _: Running<'_>, command: &Command) {
    let pattern = [command.words.get(1), &b"*"[..]].concat();
    let mut names: Vec<_> =
        table::names(features).filter(|name| matches(&pattern, name.as_bytes())).collect();
    names.sort_by_key(|name| name.to_ascii_lowercase());
    names.iter().for_each(|name| env.output.line(name));
    env.output.line(format_args!("{} commands", names.len()));
}
