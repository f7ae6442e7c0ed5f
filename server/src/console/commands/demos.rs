//! Starting and stopping demos.

use q3_abi::{ClientNum, Result};
use q3_base::Words;
use q3_cvar::Command;

use crate::Server;

impl Server {
    /// The players that `all`, a slot or a name stands for. If that is nobody, the operator is told.
    fn players_meant(&mut self, handle: &[u8]) -> Vec<ClientNum> {
        if !handle.eq_ignore_ascii_case(b"all") {
            return self.find_player(handle).into_iter().collect();
        }
        let everyone = self.clients.select(|_| true);
        if everyone.is_empty() {
            self.console.output.line("Nobody is on the server");
        }
        everyone
    }
}

pub fn record(server: &mut Server, Command { words, .. }: &Command) -> Result {
    let [handle] = words.arguments() else { return server.reply_usage(words) };
    for number in server.players_meant(handle) {
        let is_new = server.clients.get_mut(number).is_some_and(|client| client.demo.ask());
        let verdict = if is_new { "will be recorded" } else { "is already being recorded" };
        server.reply(format_args!("Client {number} {verdict}"))?;
    }
    Ok(())
}

pub fn stoprecord(server: &mut Server, Command { words, .. }: &Command) -> Result {
    let Some(handle) = handle_or_all(words) else { return server.reply_usage(words) };
    let level_id = server.level.get()?.first_id;
    let mut players = server.players_meant(handle);
    let was_anyone_meant = !players.is_empty();
    players.retain(|&it| server.clients.get_mut(it).is_some_and(|it| it.demo.stop(level_id)));
    if was_anyone_meant && players.is_empty() {
        return server.reply("Not recording");
    }
    players.iter().try_for_each(|it| server.reply(format_args!("Stopped recording client {it}")))
}

fn handle_or_all(words: &Words) -> Option<&[u8]> {
    match words.arguments() {
        [] => Some(b"all"),
        [handle] => Some(handle),
        _ => None,
    }
}
