//! ioquake3's bans by address.

use ipnet::IpNet;
use q3_abi::Result;
use q3_base::{ByteSlice, Words};
use q3_cvar::Command;
use q3_net::connectionless::Reply;

use crate::Server;
use crate::admission::bans::{self, Kind, Rule, parse_network};
use crate::client::Client;

fn kind(words: &Words) -> Kind {
    if words.is("exceptaddr") || words.is("exceptdel") { Kind::Exception } else { Kind::Ban }
}

fn is_address(text: &[u8]) -> bool {
    text.find_byteset(b".:").is_some()
}

/// The network that the first argument names, or the line that says why there is none.
fn named_network(words: &Words) -> std::result::Result<IpNet, String> {
    parse_network(words.get(1)).ok_or_else(|| format!("Error: Invalid address {}", words.get(1)))
}

fn players_network(server: &mut Server, words: &Words) -> std::result::Result<IpNet, String> {
    let number = server
        .find_slot_holder(words.get(1))
        .ok_or_else(|| format!("Error: Playernum {} does not exist.", words.get(1)))?;
    let address = server.clients.get(number).and_then(Client::address);
    let address = address.ok_or("Error: Can ban players connected via the internet only.")?;
    Ok(bans::network(address.ip(), words.int(2)))
}

pub fn add(server: &mut Server, Command { words, .. }: &Command) -> Result {
    if !(2..=3).contains(&words.len()) {
        return server.reply_usage(words);
    }
    let network = if is_address(words.get(1)) {
        named_network(words)
    } else {
        players_network(server, words)
    };
    let rule = match network {
        Ok(network) => Rule { kind: kind(words), network },
        Err(problem) => return server.reply(problem),
    };
    match (server.edit_bans(|bans| bans.add(rule)), rule.kind) {
        (Ok(()), Kind::Ban) => server.reply(format_args!("Added ban: {}", rule.network)),
        (Ok(()), Kind::Exception) => {
            server.reply(format_args!("Added ban exception: {}", rule.network))
        }
        (Err(conflict), _) => server.reply(format_args!("Error: {conflict}")),
    }
}

pub fn delete(server: &mut Server, Command { words, .. }: &Command) -> Result {
    let [argument] = words.arguments() else { return server.reply_usage(words) };
    let kind = kind(words);
    let numbered = usize::try_from(words.int(1))
        .ok()
        .and_then(|number| server.gate.bans.networks(kind).nth(number.checked_sub(1)?));
    let removed = match (is_address(argument).then(|| named_network(words)), numbered) {
        (Some(Ok(within)), _) => {
            server.edit_bans(|bans| bans.remove(kind, |network| within.contains(&network)))
        }
        (Some(Err(problem)), _) => return server.reply(problem),
        (None, Some(chosen)) => {
            server.edit_bans(|bans| bans.remove(kind, |network| network == chosen))
        }
        (None, None) => return server.reply("Error: Invalid ban number given"),
    };
    removed.iter().try_for_each(|network| server.reply(format_args!("Deleting {kind} {network}")))
}

pub fn list(server: &mut Server, _: &Command) -> Result {
    for (kind, title) in [(Kind::Ban, "Ban"), (Kind::Exception, "Except")] {
        for (network, number) in server.gate.bans.networks(kind).zip(1..) {
            server.console.output.line(format_args!("{title} #{number}: {network}"));
        }
    }
    Ok(())
}

pub fn flush(server: &mut Server, _: &Command) -> Result {
    server.edit_bans(|bans| [Kind::Ban, Kind::Exception].map(|kind| bans.remove(kind, |_| true)));
    server.reply("All bans and exceptions have been deleted.")
}

pub fn rehash(server: &mut Server, _: &Command) -> Result {
    server.reload_lists();
    Ok(())
}

pub fn ban_key(server: &mut Server, Command { words, .. }: &Command) -> Result {
    let [handle] = words.arguments() else { return server.reply_usage(words) };
    let number = if words.is("banUser") {
        server.find_player(handle)
    } else {
        server.find_slot_holder(handle)
    };
    let Some(client) = number.and_then(|number| server.clients.get(number)) else { return Ok(()) };
    let (Some(host), Some(address)) = (server.gate.authorizer.address(), client.address()) else {
        return server.reply(
            "That needs a human player and sv_authorizeHost. To ban an address, use banaddr.",
        );
    };
    server
        .outbox
        .reply(host, Reply::Other(format!("banUser {}", address.ip()).as_bytes().as_bstr()));
    server.console.output.line_of(&[client.name(), b" was banned from coming back"]);
    Ok(())
}
