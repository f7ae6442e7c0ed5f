//! Commands, their completion, and the log.

use std::sync::Arc;

use q3_admin::event::Action;
use q3_admin::secrets::Secrets;
use q3_admin::text::decode;
use q3_admin::{Admin, Cause};
use q3_base::{ByteSlice, Words};
use q3_server::Server;
use schemars::JsonSchema;
use serde::Deserialize;

use super::route::{Call, Done, Outcome, at_desk, number};
use crate::Site;
use crate::log_tail::LogLine;

/// What a client shows of one line of chat.
const MAX_CHAT_LEN: usize = 140;

/// A line for the console.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Line {
    /// One command. As with rcon, a `;` in it is ordinary text.
    command: String,
}

/// Something to say to the players.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Speech {
    /// Up to 140 characters.
    text: String,
}

/// Runs a command, and lets the admin feature hear what came of it, so that the next request finds
/// the report of a match that it has ended.
pub fn run_to_end(server: &mut Server, words: Words) -> Vec<u8> {
    let output = server.run_words(words);
    server.with_feature(|admin: &mut Admin, _| admin.act_for(None));
    output
}

/// Audits a command, runs it for a token, and gives its output without secrets.
pub fn run(
    server: &mut Server,
    call: &Call,
    action: &'static str,
    words: Words,
) -> Outcome<String> {
    let before = Secrets::of(server.cvars());
    at_desk(server, |admin, desk| {
        let detail = before.mask_commands(&decode(words.line()));
        admin.audit(desk.env, Action::new(&call.caller.name, action, detail));
        admin.act_for(Some(&call.caller.name));
        Ok(())
    })?;
    let output = run_to_end(server, words);
    let output: String =
        output.lines().map(|line| decode(&line.replace("\t", " ")) + "\n").collect();
    Ok(Secrets::of(server.cvars()).mask(&before.mask(&output)))
}

pub fn command(server: &mut Server, call: &Call, Line { command }: Line) -> Outcome<Done> {
    if command.trim().contains(['\n', '\r', '\0']) {
        return Err(Cause::Invalid.because("A command is one line."));
    }
    Ok(Done {
        output: run(server, call, "command", q3_cvar::operator_words(command.trim().as_bytes()))?,
    })
}

pub fn complete(server: &mut Server, _: &Call, Line { command }: Line) -> Outcome<Vec<String>> {
    Ok(server.complete(&command))
}

pub fn say(server: &mut Server, call: &Call, Speech { text }: Speech) -> Outcome<Done> {
    let text = decode(text.trim().as_bytes());
    if !(1..=MAX_CHAT_LEN).contains(&text.chars().count()) {
        return Err(
            Cause::Invalid.because(format_args!("Chat has 1 to {MAX_CHAT_LEN} characters."))
        );
    }
    at_desk(server, |admin, desk| {
        let output = format!("console: {text}");
        desk.tell(None, output.as_bytes());
        admin.audit(
            desk.env,
            Action::new(&call.caller.name, "say", Secrets::of(&desk.env.cvars).mask(&text)),
        );
        Ok(Done { output })
    })
}

pub async fn log(site: Arc<Site>, call: Call) -> Outcome<Vec<LogLine>> {
    let lines = site.log.after(call.query.as_deref().map_or(Ok(0), number)?);
    let secrets = site.game.ask(|server| Secrets::of(server.cvars())).await?;
    Ok(lines.into_iter().map(|line| LogLine { text: secrets.mask(&line.text), ..line }).collect())
}
