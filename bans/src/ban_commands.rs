//! ioquake3's commands for bans by address. An error is the line to answer with.

use std::collections::HashSet;

use ipnet::IpNet;
use q3_base::{ByteSlice, Words};
use q3_cvar::Command;
use q3_server::Desk;
use q3_server::address::{network, parse_network};

use crate::addresses::{Addresses, Edit, Kind, Rule, matches_nobody};
use crate::store::Store;

/// No provider has more than a /8 of IPv4 or a /16 of IPv6. After a player's number, anything
/// shorter was meant as a length of time.
pub const WIDEST_AROUND_PLAYER: [u8; 2] = [8, 16];
const NO_DURATION: &str = "banaddr takes no length of time; for that, use admin ban PLAYER 1h";

fn kind(words: &Words) -> Kind {
    if words.is("exceptaddr") || words.is("exceptdel") { Kind::Exception } else { Kind::Ban }
}

fn is_address(text: &[u8]) -> bool {
    text.find_byteset(b".:").is_some()
}

fn named_network(words: &Words) -> Result<IpNet, String> {
    let text = words.get(1);
    match parse_network(text) {
        None => Err(format!("Error: Invalid address {text}")),
        Some(_) if words.len() > 2 => Err(format!(
            "Error: Nothing may follow an address. Write a network as ADDRESS/24. {NO_DURATION}"
        )),
        Some(network) => Ok(network),
    }
}

fn players_network(words: &Words, desk: &mut Desk<'_>) -> Result<IpNet, String> {
    let player = desk
        .find_slot_holder(words.get(1))
        .ok_or_else(|| format!("Error: Playernum {} does not exist.", words.get(1)))?;
    let address =
        player.address.ok_or("Error: Can ban players connected via the internet only.")?.ip();
    let Some(bits) = words.arguments().get(1) else { return Ok(address.into()) };
    let widest = WIDEST_AROUND_PLAYER[usize::from(address.is_ipv6())];
    let number = bits.to_str().ok().and_then(|it| it.trim_start_matches('/').parse().ok());
    number.filter(|&bits| bits >= widest).and_then(|bits| network(address, bits)).ok_or_else(|| {
        let most = IpNet::from(address).max_prefix_len();
        format!(
            "Error: {bits} is not a subnet, which is from {widest} to {most} bits. {NO_DURATION}"
        )
    })
}

pub fn add(
    store: &mut Store<Addresses>,
    command: &Command,
    desk: &mut Desk<'_>,
) -> Result<(), String> {
    let words = &command.words;
    let network = if is_address(words.get(1)) {
        named_network(words)?
    } else {
        players_network(words, desk)?
    };
    if network.prefix_len() == 0 {
        return Err(
            "Error: The ban file cannot hold a /0. For everyone, use two /1 networks.".into()
        );
    } else if matches_nobody(network) {
        return Err(format!("Error: {network} can match nobody"));
    }
    let rule = Rule { kind: kind(words), network };
    if let Some(conflict) = store.list().conflict(rule) {
        return Err(format!("Error: {conflict}"));
    }
    store.edit(Edit::Add(rule));
    match rule.kind {
        Kind::Ban => desk.reply(format_args!("Added ban: {network}")),
        Kind::Exception => desk.reply(format_args!("Added ban exception: {network}")),
    }
    crate::save(store, desk.env, command);
    Ok(())
}

pub fn delete(
    store: &mut Store<Addresses>,
    command: &Command,
    desk: &mut Desk<'_>,
) -> Result<(), String> {
    let (words, kind) = (&command.words, kind(&command.words));
    let mut listed = store.list().networks(kind);
    let chosen: Vec<_> = if is_address(words.get(1)) {
        let within = named_network(words)?;
        listed.filter(|network| within.contains(network)).collect()
    } else {
        let number = words.get(1).to_str().ok().and_then(|it| it.parse::<usize>().ok());
        let network = number.and_then(|number| listed.nth(number.checked_sub(1)?));
        drop(listed);
        vec![network.ok_or("Error: Invalid ban number given")?]
    };
    if chosen.is_empty() {
        return Err(format!("No {kind} lies within {}; listbans shows them.", words.get(1)));
    }
    chosen.iter().for_each(|network| desk.reply(format_args!("Deleting {kind} {network}")));
    store.edit(Edit::Remove(chosen.into_iter().map(|network| Rule { kind, network }).collect()));
    crate::save(store, desk.env, command);
    Ok(())
}

pub fn list(addresses: &Addresses, desk: &mut Desk<'_>) {
    for (kind, title) in [(Kind::Ban, "Ban"), (Kind::Exception, "Except")] {
        for (network, number) in addresses.networks(kind).zip(1..) {
            desk.reply(format_args!("{title} #{number}: {network}"));
        }
    }
}

pub fn flush(store: &mut Store<Addresses>, command: &Command, desk: &mut Desk<'_>) {
    store.edit(Edit::Remove(store.list().rules().collect::<HashSet<_>>()));
    desk.reply("All bans and exceptions have been deleted.");
    crate::save(store, desk.env, command);
}
