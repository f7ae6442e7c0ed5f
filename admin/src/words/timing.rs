//! `admin every`, `after`, `timers` and `cancel`.

use q3_base::{BString, ByteSlice};

use super::Call;
use crate::event::Action;
use crate::secrets::Secrets;
use crate::text::decode;
use crate::timers::Timer;
use crate::{Cause, Refusal, duration};

/// The command as it was typed. One word in quotes stands for its content, which may hold `;`.
fn command(call: &Call<'_, '_>) -> BString {
    match call.arguments() {
        [_, text] => text.clone(),
        [_, words @ ..] => {
            let needs_quotes = |word: &[u8]| {
                word.is_empty()
                    || word.find_byteset(b" \t;").is_some()
                    || ["//", "/*"].iter().any(|it| word.contains_str(it))
            };
            let quote = |word: &BString| match needs_quotes(word) {
                true => [b"\"", word.as_slice(), b"\""].concat(),
                false => word.to_vec(),
            };
            words.iter().map(quote).collect::<Vec<_>>().join(&b' ').into()
        }
        [] => BString::default(),
    }
}

fn shown(call: &Call<'_, '_>, text: &[u8]) -> String {
    Secrets::of(&call.desk.env.cvars).mask_commands(&decode(text))
}

pub fn add(call: &mut Call<'_, '_>, repeats: bool) -> Result<(), Refusal> {
    let (length, text) = (duration::parse(&decode(call.words.get(2)))?, command(call));
    if text.trim_ascii().is_empty() {
        return Err(Cause::Invalid.because("A timer needs a command."));
    } else if call.desk.env.is_checking() {
        return Ok(());
    }
    let when = if repeats { "every" } else { "after" };
    let plan = format!("{when} {}: {}", duration::show(length), shown(call, &text));
    if let Some(same) = call.admin.timers.repeating(length, &text, call.origin).filter(|_| repeats)
    {
        call.desk.reply(format_args!("Timer #{} already runs {plan}", same.number));
        return Ok(());
    }
    let (due, period) = (call.desk.env.now() + length, repeats.then_some(length));
    let timer =
        Timer { number: 0, due, period, text, origin: call.origin.clone(), by: call.by.into() };
    let number = call.admin.timers.add(timer)?;
    call.desk.reply(format_args!("Timer #{number} runs {plan}"));
    call.admin.audit(call.desk.env, Action::new(call.by, "timer", plan));
    Ok(())
}

pub fn list(call: &mut Call<'_, '_>) -> Result<(), Refusal> {
    if call.admin.timers.is_empty() {
        call.desk.reply("There are no timers.");
    }
    for Timer { number, due, period, text, by, .. } in call.admin.timers.list() {
        let when =
            period.map_or("once".into(), |period| format!("every {}", duration::show(period)));
        let (next, text) =
            (duration::show(due.saturating_sub(call.desk.env.now())), shown(call, text));
        call.desk.reply(format_args!("#{number} {when}, next in {next}, by {by}: {text}"));
    }
    Ok(())
}

pub fn cancel(call: &mut Call<'_, '_>) -> Result<(), Refusal> {
    let wanted = decode(call.words.get(2)).to_lowercase();
    let number = wanted.trim_start_matches('#').parse().ok();
    let cancelled =
        call.admin.timers.cancel(|timer| wanted == "all" || number == Some(timer.number));
    if cancelled.is_empty() {
        return Err(Cause::Missing
            .because(format_args!("No timer fits \"{wanted}\"; admin timers lists them.")));
    }
    for Timer { number, text, .. } in cancelled {
        let text = shown(call, &text);
        call.desk.reply(format_args!("Cancelled timer #{number}: {text}"));
        call.admin.audit(call.desk.env, Action::new(call.by, "cancel", text));
    }
    Ok(())
}
