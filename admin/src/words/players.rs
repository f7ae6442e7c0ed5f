//! `admin kick`, `ban`, `mute`, `unmute`, `bans` and `unban`.

use q3_server::address::parse_network;

use super::Call;
use crate::text::{decode, plain};
use crate::{Cause, Measure, Order, Refusal, Sanction, duration, moderation};

/// In place of a duration, for a reason that begins with a digit.
const FOREVER: &str = "forever";

pub fn take(call: &mut Call<'_, '_>, measure: Measure) -> Result<(), Refusal> {
    let (handle, second) = (call.words.get(2), decode(call.words.get(3)));
    let length = duration::is_meant(&second).then(|| duration::parse(&second)).transpose()?;
    let has_length = length.is_some() || second.eq_ignore_ascii_case(FOREVER);
    let reason = decode(&call.words.join_from(if has_length { 4 } else { 3 }));
    let order = Order { by: call.by, length, reason: &reason };
    // An address comes first, or a player could take one as a name to draw a ban away from it.
    let done = match parse_network(handle).filter(|_| measure == Measure::Ban) {
        Some(network) => call.admin.ban_network(network, order, call.desk)?,
        None => {
            let player = moderation::find(call.desk, handle)?;
            call.admin.moderate(measure, &player, order, call.desk)?
        }
    };
    call.desk.reply(done);
    Ok(())
}

fn numbered(call: &mut Call<'_, '_>) -> Vec<(usize, Sanction)> {
    let list = call.admin.sanctions(call.desk.env);
    call.admin.numbers.assign(list)
}

pub fn list(call: &mut Call<'_, '_>) -> Result<(), Refusal> {
    let (list, now) = (numbered(call), call.desk.env.utc());
    if list.is_empty() {
        call.desk.reply("There are no bans, filters or mutes.");
    }
    for (number, entry) in list {
        let end = entry.until.map(|end| {
            let left = duration::show((end - now).to_std().unwrap_or_default());
            format!(" until {} ({left} left)", end.format("%F %T UTC"))
        });
        let parts = [("name", &entry.name), ("by", &entry.by), ("reason", &entry.reason)];
        let known = parts.into_iter().filter(|(_, text)| !text.is_empty());
        let known: String = known.map(|(label, text)| format!(", {label}: {text}")).collect();
        let (kind, target, end) = (entry.kind, &entry.target, end.unwrap_or_default());
        call.desk.reply(format_args!("#{number} {kind} {target}{end}{known}"));
    }
    Ok(())
}

pub fn lift(call: &mut Call<'_, '_>) -> Result<(), Refusal> {
    let (mut list, wanted) = (numbered(call), plain(&call.rest()).to_lowercase());
    let is_named = |entry: &Sanction| entry.name.to_lowercase() == wanted;
    match (wanted.trim_start_matches('#').parse::<usize>(), parse_network(wanted.as_bytes())) {
        _ if wanted.is_empty() => list.clear(),
        _ if list.iter().any(|(_, it)| it.id == wanted) => list.retain(|(_, it)| it.id == wanted),
        (Ok(number), _) => list.retain(|(it, _)| *it == number),
        (_, Some(network)) => list.retain(|(_, it)| {
            it.network().is_some_and(|it| it.contains(&network))
                || it.target.split([' ', '"']).any(|word| word == wanted)
        }),
        _ if list.iter().any(|(_, it)| is_named(it)) => list.retain(|(_, it)| is_named(it)),
        _ => list.retain(|(_, it)| it.name.to_lowercase().contains(&wanted) || it.target == wanted),
    }
    // Someone who is both banned and muted is unbanned first.
    let keeps_out = |entry: &Sanction| !["mute", "exception"].contains(&entry.kind);
    if list.iter().any(|(_, it)| keeps_out(it)) {
        list.retain(|(_, it)| keeps_out(it));
    }
    let [(_, entry)] = &list[..] else {
        let numbers: Vec<_> =
            list.iter().map(|(number, it)| format!("#{number} {}", it.target)).collect();
        return Err(match numbers.is_empty() {
            true => {
                Cause::Missing.because(format_args!("Nothing in admin bans fits \"{wanted}\"."))
            }
            false => Cause::Invalid
                .because(format_args!("Several fit: {}. Use the number.", numbers.join(", "))),
        });
    };
    let done = call.admin.lift(entry, call.by, call.desk)?;
    call.desk.reply(done);
    Ok(())
}
