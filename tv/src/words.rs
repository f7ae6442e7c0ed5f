//! The `tv` command.

use std::time::Duration;

use q3_base::text::plain;
use q3_base::{BStr, BString, ByteSlice};
use q3_cvar::Command;
use q3_server::{Argument, Desk, Word};

use crate::settings::{SV_TV_DELAY, SV_TV_MAX_VIEWERS};
use crate::{Control, Order, Pace, Role, Stamp, Status, Tv};

const PARTS: [&str; 7] = ["status", "say", "kick", "pause", "resume", "speed", "seek"];
const USAGE: &str =
    "[status | say <text> | kick <viewer> | pause | resume | speed <factor> | seek <time>]";

/// A replay runs no mod, so there its controls can be words of their own.
const WORDS: [Word; 5] = [
    Word::new("tv", "Lists the viewers, talks to them, sends one away, or controls a replay.")
        .taking(USAGE, 0, Word::MANY)
        .starting_with(Argument::Part(&PARTS, &[]))
        .operator_only(),
    Word::new("pause", "Stops the replay, or lets it go on."),
    Word::new("resume", "Lets the replay go on."),
    Word::new("speed", "Plays the replay at 0.25 to 8 times its speed.").taking("<factor>", 1, 1),
    Word::new("seek", "Goes to a time such as 12:30, or by +30 or -1:00.").taking("<time>", 1, 1),
];

pub fn of(role: &Role) -> &'static [Word] {
    if matches!(role, Role::Replay { .. }) { &WORDS } else { &WORDS[..1] }
}

pub fn run(tv: &mut Tv, Command { words, .. }: &Command, desk: &mut Desk<'_>) {
    if desk.env.is_checking() {
        return;
    }
    let first = usize::from(words.is("tv"));
    let (part, rest) = (words.get(first).to_ascii_lowercase(), words.join_from(first + 1));
    let outcome = match (&part[..], rest.is_empty()) {
        (b"" | b"status", true) => status(tv, desk),
        (b"say", false) => say(tv, rest),
        (b"kick", false) => kick(tv, rest.as_bstr(), desk),
        (b"pause" | b"resume", true) | (b"speed" | b"seek", false) => {
            control(tv, &part, &rest.to_string()).map(|answer| desk.reply(answer))
        }
        _ => Err(format!("Usage: tv {USAGE}")),
    };
    if let Err(problem) = outcome {
        desk.reply(problem);
    }
}

const OFF: &str = "TV is off: sv_tvPort is 0, or its port could not be opened";

fn status(tv: &Tv, desk: &mut Desk<'_>) -> Result<(), String> {
    let Status { map, is_stalled, position, viewers, relays, delayed_bytes } =
        &tv.line.as_ref().ok_or(OFF)?.status;
    let cvars = &desk.env.cvars;
    let (delay, most) = (cvars.get(SV_TV_DELAY), cvars.get(SV_TV_MAX_VIEWERS));
    desk.reply(match &tv.role {
        Role::Game => {
            format!("source: this server, {delay} s late, {} KiB held", delayed_bytes >> 10)
        }
        Role::Relay(source) => format!("source: {source}"),
        Role::Replay { length, .. } => {
            let paused = if tv.pace.is_paused { ", paused" } else { "" };
            let (position, length, speed) = (Stamp(*position), Stamp(*length), tv.pace.speed());
            format!("source: a replay at {position} of {length}, speed {speed}{paused}")
        }
    });
    let waiting = if *is_stalled { &b" (standing still)"[..] } else { b"" };
    let map = map.as_ref().map_or(&b"none yet"[..], |map| map);
    desk.env.output.line_of(&[b"map: ", map, waiting]);
    desk.reply(format_args!("relays: {relays}"));
    desk.reply(format_args!("viewers: {} of {most}", viewers.len()));
    for viewer in viewers {
        let start = format!("{:4} {:21} ", viewer.id.number, viewer.address);
        desk.env.output.line_of(&[start.as_bytes(), &viewer.name, b"^7"]);
    }
    Ok(())
}

fn say(tv: &mut Tv, text: BString) -> Result<(), String> {
    tv.line.as_mut().ok_or(OFF)?.orders.push_back(Order::Say(text));
    Ok(())
}

fn kick(tv: &mut Tv, handle: &BStr, desk: &mut Desk<'_>) -> Result<(), String> {
    let line = tv.line.as_mut().ok_or(OFF)?;
    let viewers = || line.status.viewers.iter();
    let by_number = viewers().find(|it| it.id.number.to_string() == *handle);
    let named = viewers().filter(|it| plain(&it.name).eq_ignore_ascii_case(&plain(handle)));
    let id = match (by_number, &named.collect::<Vec<_>>()[..]) {
        (Some(viewer), _) | (None, &[viewer]) => viewer.id,
        (None, []) => return Err(format!("Viewer {handle} is not watching")),
        (None, _) => return Err(format!("Several viewers are called {handle}: give the number")),
    };
    line.orders.push_back(Order::Drop(id, "was kicked".into()));
    desk.reply(format_args!("Kicked viewer {}", id.number));
    Ok(())
}

fn control(tv: &mut Tv, part: &[u8], argument: &str) -> Result<String, String> {
    let Role::Replay { length, .. } = tv.role else {
        return Err("Only a replay can be controlled: start one with q3ded --replay FILE".into());
    };
    let (control, answer) = if part == b"seek" {
        let mut unknown = Duration::ZERO;
        let position = tv.line.as_mut().map_or(&mut unknown, |line| &mut line.status.position);
        *position = destination(argument, *position, length)?;
        (Control::Seek(*position), format!("At {} of {}", Stamp(*position), Stamp(length)))
    } else {
        match part {
            b"speed" => tv.pace.percent = percent(argument)?,
            _ => tv.pace.is_paused = part == b"pause" && !tv.pace.is_paused,
        }
        let state = if tv.pace.is_paused { "Paused" } else { "Playing" };
        (Control::Pace(tv.pace), format!("{state}, at speed {}", tv.pace.speed()))
    };
    match &mut tv.line {
        Some(line) => line.orders.push_back(Order::Control(control)),
        None => tv.early_orders.push(Order::Control(control)),
    }
    Ok(answer)
}

fn percent(factor: &str) -> Result<u16, String> {
    let percent = factor.trim_end_matches('x').parse().map(|it: f32| (it * 100.0).round() as u16);
    let percent = percent.ok().filter(|percent| Pace::PERCENTS.contains(percent));
    percent.ok_or_else(|| "The speed must be from 0.25 to 8".into())
}

fn destination(text: &str, position: Duration, length: Duration) -> Result<Duration, String> {
    let time = text.strip_prefix(['+', '-']).unwrap_or(text).parse();
    let Stamp(time) = time.map_err(|cause| format!("Cannot seek: {cause}"))?;
    match text.chars().next() {
        Some('+') => Ok(position.saturating_add(time).min(length)),
        Some('-') => Ok(position.saturating_sub(time)),
        _ if time > length => Err(format!("Cannot seek: the match ends at {}", Stamp(length))),
        _ => Ok(time),
    }
}
