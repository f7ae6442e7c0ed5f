//! Dropping and talking to players.

use q3_abi::{ClientNum, Result};
use q3_base::text::cut;
use q3_base::{ByteSlice, Words};
use q3_cvar::Command;
use q3_net::connectionless::Reply;

use super::show_info;
use crate::clients::Client;
use crate::level::Level;
use crate::live::Live;
use crate::parts::Parts;

const KICKED: &[u8] = b"was kicked";
/// Leaves room in a server command for the words around it.
const MAX_CHAT_LEN: usize = 1000;

pub fn kick(live: &mut Live<'_>, Command { words, .. }: &Command) -> Result {
    let (slots, output) = (&live.parts.clients.slots, &mut live.parts.env.output);
    let [handle] = words.arguments() else {
        output.line(format_args!("Usage: {} <player name>", words.get(0)));
        output.line("kick all = kick everyone");
        output.line("kick allbots = kick all bots");
        return Ok(());
    };
    let chosen = match (slots.called(handle).next(), handle.to_ascii_lowercase().as_slice()) {
        (None, b"all") => slots.select(|_| true),
        (None, b"allbots") => slots.select(Client::is_bot),
        _ => slots.find_player(handle, output).into_iter().collect(),
    };
    kick_each(live, chosen)
}

pub fn kicknum(live: &mut Live<'_>, Command { words, .. }: &Command) -> Result {
    let Parts { env, clients, .. } = &mut *live.parts;
    let holder = clients.slots.find_slot_holder(words.get(1), &mut env.output);
    kick_each(live, holder)
}

pub fn kickall(live: &mut Live<'_>, _: &Command) -> Result {
    kick_each(live, live.parts.clients.slots.select(|_| true))
}

pub fn kickbots(live: &mut Live<'_>, _: &Command) -> Result {
    kick_each(live, live.parts.clients.slots.select(Client::is_bot))
}

fn kick_each(live: &mut Live<'_>, numbers: impl IntoIterator<Item = ClientNum>) -> Result {
    numbers.into_iter().try_for_each(|number| live.drop_client(number, KICKED))
}

pub fn dumpuser(Parts { env, clients, .. }: &mut Parts, _: &Level, command: &Command) {
    let number = clients.slots.find_player(command.words.get(1), &mut env.output);
    if let Some(client) = number.and_then(|number| clients.slots.get(number)) {
        env.output.line("userinfo");
        env.output.line("--------");
        let mut userinfo = client.userinfo.clone();
        let passwords = client.userinfo.pairs().filter(|(key, _)| q3_cvar::names_a_password(key));
        for (key, _) in passwords.filter(|_| env.output.is_logged()) {
            if userinfo.set(key, "********").is_err() {
                userinfo.remove(key);
            }
        }
        show_info(&mut env.output, &userinfo);
    }
}

pub fn ban_key(parts: &mut Parts, _: &Level, Command { words, .. }: &Command) {
    let (slots, output) = (&parts.clients.slots, &mut parts.env.output);
    let number = match words.is("banUser") {
        true => slots.find_player(words.get(1), output),
        false => slots.find_slot_holder(words.get(1), output),
    };
    let Some(client) = number.and_then(|number| slots.get(number)) else { return };
    let (Some(host), Some(address)) = (parts.door.authorizer.address(), client.address()) else {
        return output.line(
            "That needs a human player and sv_authorizeHost. To ban an address, use banaddr.",
        );
    };
    let request = format!("banUser {}", address.ip());
    parts.outputs.outbox.reply(host, Reply::Other(request.as_bytes().as_bstr()));
    output.line_of(&[client.name(), b" was banned from coming back"]);
}

pub fn say(live: &mut Live<'_>, Command { words, .. }: &Command) -> Result {
    if words.len() < 2 { Ok(()) } else { chat(live, None, "console", words) }
}

pub fn tell(live: &mut Live<'_>, Command { words, .. }: &Command) -> Result {
    let Parts { env, clients, .. } = &mut *live.parts;
    let holder = clients.slots.find_slot_holder(words.get(1), &mut env.output);
    holder.map_or(Ok(()), |number| chat(live, Some(number), "console_tell", words))
}

pub fn sayto(live: &mut Live<'_>, Command { words, .. }: &Command) -> Result {
    let (name, slots) = (words.get(1), &live.parts.clients.slots);
    // ioquake3's completion writes a space in a name this way.
    let spaced = name.replace("\\0x20", " ");
    let found = slots.called(name).chain(slots.called(&spaced)).next();
    if found.is_none() {
        live.parts.env.output.line_of(&[b"No such player name: ", name, b"."]);
        return Ok(());
    }
    chat(live, found, "console_sayto", words)
}

/// Shows a command's text as chat from `speaker`. If it is for one player, that is named first.
fn chat(live: &mut Live<'_>, to: Option<ClientNum>, speaker: &str, words: &Words) -> Result {
    let text = words.join_from(if to.is_some() { 2 } else { 1 });
    let text = [speaker.as_bytes(), b": ", cut(&text, MAX_CHAT_LEN)].concat().replace("\"", "'");
    live.parts.env.output.line_of(&[&text]);
    live.send_command(to, &[b"chat \"", &*text, b"\""].concat())
}
