//! Adding Quake3e's userinfo filters from the console. An error is the line to answer with.

use chrono::{Months, NaiveDateTime, TimeDelta};
use q3_base::text::plain;
use q3_base::{BString, ByteSlice, Info};
use q3_cvar::Command;
use q3_server::Desk;

use crate::filter::{DATE_FORMAT, Edit, Filters, normal_date};
use crate::settings::SV_FILTER;
use crate::store::{List, Store};

const DEFAULT_REASON: &[u8] = b"Banned.";
const BAD_DATE: &str =
    "expected a date such as 2030-01-31, or a duration such as +30, +2h, +1d, +1w or +6m";

pub fn filtercmd(
    store: &mut Store<Filters>,
    command: &Command,
    desk: &mut Desk<'_>,
) -> Result<(), String> {
    let words = &command.words;
    let rule = words.line().trim_ascii().get(words.get(0).len()..).unwrap_or_default();
    add(store, rule.trim_ascii(), desk)?;
    crate::save(store, desk.env, command);
    Ok(())
}

pub fn filter(
    store: &mut Store<Filters>,
    command: &Command,
    desk: &mut Desk<'_>,
) -> Result<(), String> {
    let Some(player) = desk.find_player(command.words.get(1)) else { return Ok(()) };
    if player.is_bot() {
        return Err("Filters do not apply to bots.".into());
    }
    let options = Options::parse(&command.words.arguments()[1..])?;
    let now = desk.env.local_time();
    let end =
        options.date.map(|date| end_date(&date.to_str_lossy(), now).ok_or(BAD_DATE)).transpose()?;
    add(store, &options.rule(player.userinfo, end.as_deref())?, desk)?;
    if let Some(months) = options.date.and_then(|it| it.strip_prefix(b"+")?.strip_suffix(b"m")) {
        desk.reply(format_args!(
            "That is {0} months. For {0} minutes, write +{0}.",
            months.as_bstr()
        ));
    }
    crate::save(store, desk.env, command);
    desk.drop_player(player.id, options.reason);
    Ok(())
}

fn add(store: &mut Store<Filters>, rule: &[u8], desk: &mut Desk<'_>) -> Result<(), String> {
    if desk.env.cvars.get(SV_FILTER).is_empty() {
        return Err("Filter system is not enabled.".into());
    }
    let (rules, mistakes) = Filters::parse(rule);
    let now = desk.env.local_time().format(DATE_FORMAT).to_string();
    if let Some((_, problem)) = mistakes.first() {
        return Err(format!("Bad filter: {}", problem.split("; the").next().unwrap_or(problem)));
    } else if rules.is_unconditional() {
        return Err("A drop without a condition would refuse everyone.".into());
    } else if !rules.ended(&now).is_empty() {
        return Err(format!("That filter would have ended already: it is {now} here."));
    }
    store.edit(Edit::Add(vec![rule.into()]));
    desk.env.output.line_of(&[b"Added filter: ", rule]);
    Ok(())
}

/// What follows the player in a `filter` command.
struct Options<'a> {
    keys: Vec<&'a [u8]>,
    date: Option<&'a [u8]>,
    reason: &'a [u8],
}

impl<'a> Options<'a> {
    fn parse(words: &'a [BString]) -> Result<Self, String> {
        let mut options = Self { keys: Vec::new(), date: None, reason: DEFAULT_REASON };
        let mut words = words.iter();
        while let Some(word) = words.next() {
            let mut value = || words.next().ok_or_else(|| format!("missing {word} value"));
            match word.to_ascii_lowercase().as_slice() {
                b"reason" => options.reason = value()?,
                b"date" => options.date = Some(value()?),
                _ => options.keys.push(word),
            }
        }
        if options.keys.is_empty() {
            options.keys.push(b"ip");
        }
        Ok(options)
    }

    /// The rule that matches a player's values of the keys, and no others.
    fn rule(&self, userinfo: &Info, end: Option<&str>) -> Result<Vec<u8>, String> {
        let mut rule = Vec::new();
        for &key in &self.keys {
            let is_plain_name = key.eq_ignore_ascii_case(b"fname");
            let value =
                if is_plain_name { plain(userinfo.get("name")) } else { userinfo.get(key).into() };
            if value.is_empty() {
                // Falling back on the address would ban more people than was asked.
                return Err(format!(
                    "That player has no {}; dumpuser shows the keys.",
                    key.as_bstr()
                ));
            }
            let escape = if value.starts_with(b"$") { "\\" } else { "" };
            rule.extend([key, b" \"", escape.as_bytes(), &value, b"\" "].concat());
        }
        rule.extend(end.map(|date| format!("date \"{date}\" ")).unwrap_or_default().bytes());
        rule.extend([b"drop \"", self.reason, b"\""].concat());
        Ok(rule)
    }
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
