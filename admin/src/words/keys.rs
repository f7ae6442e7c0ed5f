//! `admin token`.

use super::Call;
use crate::event::Action;
use crate::text::decode;
use crate::{Cause, Refusal, Role};

pub const USAGE: &str = "[add NAME ROLE|revoke NAME]";

pub fn run(call: &mut Call<'_, '_>) -> Result<(), Refusal> {
    if call.origin.is_rcon() || call.origin.is_from_game() {
        let why = "rcon cannot manage tokens, because mods can read its password. Use the console.";
        return Err(Cause::Forbidden.because(why));
    }
    let words: Vec<_> = call.arguments().iter().map(|word| decode(word)).collect();
    let verb = words.first().map_or("list".into(), |verb| verb.to_lowercase());
    let Call { admin, desk, by, .. } = call;
    match (verb.as_str(), words.get(1..).unwrap_or_default()) {
        ("list", []) => {
            let tokens = admin.tokens.list(desk.env, &admin.hub);
            if tokens.is_empty() {
                desk.reply("There are no named tokens. admin token add NAME ROLE makes one.");
            }
            for token in tokens {
                let (role, created) = (token.role.name(), token.created.format("%F %R UTC"));
                desk.reply(format_args!("{}: {role}, made {created}", token.name));
            }
        }
        ("add", [name, role]) if let Some(role) = Role::named(role) => {
            let token = admin.tokens.add(name, role, desk.env, &admin.hub)?;
            admin.audit(desk.env, Action::new(by, "token", format!("{name} {}", role.name())));
            desk.reply(format_args!(
                "Made {} token {name}. It is shown only this once:",
                role.name()
            ));
            desk.env.output.secret_line(token);
        }
        ("revoke", [name]) => {
            admin.tokens.revoke(name, desk.env, &admin.hub)?;
            let timers = admin.timers.cancel(|timer| timer.by.eq_ignore_ascii_case(name)).len();
            admin.audit(desk.env, Action::new(by, "revoke", name));
            desk.reply(format_args!(
                "Revoked the token {name}, and cancelled {timers} timers of its."
            ));
        }
        _ => {
            let usage =
                format!("Usage: admin token {USAGE}. A role is viewer, moderator or owner.");
            return Err(Cause::Invalid.because(usage));
        }
    }
    Ok(())
}
