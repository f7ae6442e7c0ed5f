//! Finding, dropping and talking to players.

use q3_abi::{ClientNum, Result};
use q3_base::text::{cut, plain};
use q3_base::{ByteSlice, Words};
use q3_cvar::Command;

use crate::Server;
use crate::client::Client;

const KICKED: &[u8] = b"was kicked";
/// Leaves room in a server command for the words around it.
const MAX_CHAT_LEN: usize = 1000;

impl Server {
    /// The player that a number or a name stands for. If there is none, the operator is told.
    pub(super) fn find_player(&mut self, handle: &[u8]) -> Option<ClientNum> {
        let by_number = slot_number(handle).and_then(|number| self.clients.number(number));
        let found = by_number
            .filter(|&number| self.clients.get(number).is_some())
            .or_else(|| self.player_called(handle));
        if found.is_none() {
            self.console.output.line_of(&[b"Player ", handle, b" is not on the server"]);
        }
        found
    }

    /// The player in a slot. If there is none, the operator is told.
    pub(super) fn find_slot_holder(&mut self, text: &[u8]) -> Option<ClientNum> {
        let problem = match slot_number(text).map(|number| (number, self.clients.number(number))) {
            Some((_, Some(number))) if self.clients.get(number).is_some() => return Some(number),
            Some((number, Some(_))) => format!("Client {number} is not active"),
            Some((number, None)) => format!("Bad client slot: {number}"),
            None => format!("Bad slot number: {}", text.as_bstr()),
        };
        self.console.output.line(problem);
        None
    }

    fn player_called(&self, name: &[u8]) -> Option<ClientNum> {
        let is_called = |client: &Client| {
            client.name().eq_ignore_ascii_case(name)
                || plain(client.name()).eq_ignore_ascii_case(name)
        };
        self.clients.select(is_called).first().copied()
    }

    fn kick_where(&mut self, select: impl Fn(&Client) -> bool) -> Result {
        self.clients
            .select(select)
            .into_iter()
            .try_for_each(|number| self.drop_client(number, KICKED))
    }

    /// Shows `words` from `first` on as chat from `speaker`, to one player or to all.
    fn chat(
        &mut self,
        to: Option<ClientNum>,
        speaker: &str,
        words: &Words,
        first: usize,
    ) -> Result {
        let text = [speaker.as_bytes(), b": ", cut(&words.join_from(first), MAX_CHAT_LEN)]
            .concat()
            .replace("\"", "'");
        self.reply_with(&[&text])?;
        self.send_command(to, &[b"chat \"", &*text, b"\""].concat())
    }
}

fn slot_number(text: &[u8]) -> Option<i32> {
    (!text.is_empty() && text.iter().all(u8::is_ascii_digit)).then(|| q3_base::number::atoi(text))
}

pub fn kick(server: &mut Server, Command { words, .. }: &Command) -> Result {
    let [handle] = words.arguments() else {
        server.reply_usage(words)?;
        server.reply("kick all = kick everyone")?;
        return server.reply("kick allbots = kick all bots");
    };
    match (server.player_called(handle), handle.to_ascii_lowercase().as_slice()) {
        (None, b"all") => server.kick_where(|_| true),
        (None, b"allbots") => server.kick_where(Client::is_bot),
        _ => server.find_player(handle).map_or(Ok(()), |number| server.drop_client(number, KICKED)),
    }
}

pub fn kicknum(server: &mut Server, Command { words, .. }: &Command) -> Result {
    let [slot] = words.arguments() else { return server.reply_usage(words) };
    server.find_slot_holder(slot).map_or(Ok(()), |number| server.drop_client(number, KICKED))
}

pub fn kickall(server: &mut Server, _: &Command) -> Result {
    server.kick_where(|_| true)
}

pub fn kickbots(server: &mut Server, _: &Command) -> Result {
    server.kick_where(Client::is_bot)
}

pub fn dumpuser(server: &mut Server, Command { words, .. }: &Command) -> Result {
    let [handle] = words.arguments() else { return server.reply_usage(words) };
    let Some(client) = server.find_player(handle).and_then(|number| server.clients.get(number))
    else {
        return Ok(());
    };
    let userinfo = client.userinfo.clone();
    server.reply("userinfo")?;
    server.reply("--------")?;
    server.reply_info(&userinfo)
}

pub fn say(server: &mut Server, Command { words, .. }: &Command) -> Result {
    if words.len() < 2 { Ok(()) } else { server.chat(None, "console", words, 1) }
}

pub fn tell(server: &mut Server, Command { words, .. }: &Command) -> Result {
    let [slot, _, ..] = words.arguments() else { return server.reply_usage(words) };
    server
        .find_slot_holder(slot)
        .map_or(Ok(()), |number| server.chat(Some(number), "console_tell", words, 2))
}

pub fn sayto(server: &mut Server, Command { words, .. }: &Command) -> Result {
    let [name, _, ..] = words.arguments() else { return server.reply_usage(words) };
    // ioquake3's completion writes a space in a name this way.
    match server.player_called(name).or_else(|| server.player_called(&name.replace("\\0x20", " ")))
    {
        Some(number) => server.chat(Some(number), "console_sayto", words, 2),
        None => server.reply_with(&[b"No such player name: ", name, b"."]),
    }
}
