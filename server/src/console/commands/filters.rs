//! Adding Quake3e's userinfo filters from the console.

use chrono::{Months, NaiveDateTime, TimeDelta};
use q3_abi::Result;
use q3_base::{BString, ByteSlice, Info};
use q3_cvar::Command;

use crate::Server;
use crate::admission::DATE_FORMAT;
use crate::admission::filter::{Filters, normal_date};
use crate::settings::SV_FILTER;

const DEFAULT_REASON: &[u8] = b"Banned.";
const BAD_DATE: &str =
    "expected a date such as 2030-01-31, or a duration such as +30, +2h, +1d, +1w or +6m";

pub fn filtercmd(server: &mut Server, Command { words, .. }: &Command) -> Result {
    if words.len() < 2 {
        return server.reply_usage(words);
    }
    let rule = words.line().trim_ascii().get(words.get(0).len()..).unwrap_or_default();
    add(server, rule).or_else(|problem| server.reply(problem))
}

pub fn filter(server: &mut Server, Command { words, .. }: &Command) -> Result {
    let [handle, options @ ..] = words.arguments() else { return server.reply_usage(words) };
    let Some((number, client)) =
        server.find_player(handle).and_then(|number| Some((number, server.clients.get(number)?)))
    else {
        return Ok(());
    };
    if client.is_bot() {
        return server.reply("Filters do not apply to bots.");
    }
    let added = compose(options, &client.userinfo, server.local_time())
        .and_then(|(rule, reason)| add(server, &rule).map(|()| reason));
    match added {
        Ok(reason) => server.drop_client(number, reason),
        Err(problem) => server.reply(problem),
    }
}

fn add(server: &mut Server, rule: &[u8]) -> std::result::Result<(), String> {
    if server.cvars.get(SV_FILTER).is_empty() {
        return Err("Filter system is not enabled.".into());
    }
    let rules = Filters::parse(rule).map_err(|error| format!("Bad filter: {error}"))?;
    if rules.is_unconditional() {
        return Err("A drop without a condition would refuse everyone.".into());
    }
    if !server.add_filters(&rules) {
        server.console.output.warn("the filter applies for now, but it could not be saved");
    }
    Ok(())
}

/// The rule that matches a client's values of some keys, and the reason that it gives.
fn compose<'a>(
    options: &'a [BString],
    userinfo: &Info,
    now: NaiveDateTime,
) -> std::result::Result<(Vec<u8>, &'a [u8]), String> {
    let (mut keys, mut date, mut reason) = (Vec::new(), None, DEFAULT_REASON);
    let mut options = options.iter();
    while let Some(option) = options.next() {
        let mut value = || options.next().ok_or_else(|| format!("missing {option} value"));
        match option.to_ascii_lowercase().as_slice() {
            b"reason" => reason = value()?,
            b"date" => date = Some(end_date(&value()?.to_str_lossy(), now).ok_or(BAD_DATE)?),
            // Falling back on the address would ban more people than was asked.
            _ if userinfo.get(option).is_empty() => {
                return Err(format!("That player has no {option}; dumpuser shows the keys."));
            }
            _ => keys.push(option.as_slice()),
        }
    }
    if keys.is_empty() {
        keys.push(b"ip");
    }
    let mut rule = Vec::new();
    for key in keys {
        let value = userinfo.get(key);
        // A value that starts with `$` would be read as a cvar's name; `?` matches that one byte.
        let (operator, value) =
            value.strip_prefix(b"$").map_or((" \"", value.as_bytes()), |rest| (" * \"?", rest));
        rule.extend([key, operator.as_bytes(), value, b"\" "].concat());
    }
    rule.extend(date.map(|date| format!("date \"{date}\" ")).unwrap_or_default().bytes());
    rule.extend([b"drop \"", reason, b"\""].concat());
    Ok((rule, reason))
}

fn end_date(text: &str, now: NaiveDateTime) -> Option<String> {
    let Some(duration) = text.strip_prefix('+') else {
        return normal_date(text.as_bytes());
    };
    let digits = duration.trim_end_matches(char::is_alphabetic);
    let count: u16 = digits.parse().ok()?;
    let end = match duration[digits.len()..].to_ascii_lowercase().as_str() {
        "" => now + TimeDelta::minutes(count.into()),
        "h" => now + TimeDelta::hours(count.into()),
        "d" => now + TimeDelta::days(count.into()),
        "w" => now + TimeDelta::weeks(count.into()),
        "m" => now.checked_add_months(Months::new(count.into()))?,
        _ => return None,
    };
    Some(end.format(DATE_FORMAT).to_string())
}
