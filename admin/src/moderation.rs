//! Kicking, banning and muting. Each gives the sentence that says what was done.

use std::net::IpAddr;
use std::time::Duration;

use ipnet::IpNet;
use q3_bans::Note;
use q3_server::{Desk, Env, Player, PlayerId};

use crate::event::Action;
use crate::text::{decode, plain};
use crate::{Admin, Cause, Refusal, duration};

/// In characters. A client shows it on one screen.
const MAX_REASON_LEN: usize = 200;
/// One customer holds this much of IPv6, and can move about in it.
const IPV6_HOUSEHOLD: u8 = 64;

/// What can be done to a player.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    /// Drops the player. With a length of time, it is a ban.
    Kick,
    /// Drops the player, and keeps the address out.
    Ban,
    /// Keeps the player's chat and voice from the others.
    Mute,
    /// Takes that back.
    Unmute,
}

/// Who wants a measure taken, for how long and why.
#[derive(Clone, Copy, Debug)]
pub struct Order<'a> {
    /// The name for the audit log.
    pub by: &'a str,
    /// `None` is for good.
    pub length: Option<Duration>,
    /// It may be empty.
    pub reason: &'a str,
}

impl Order<'_> {
    fn note(&self, name: String, env: &Env) -> Result<Note, Refusal> {
        let reason = decode(self.reason.trim().as_bytes());
        if reason.chars().count() > MAX_REASON_LEN {
            let rule = format!("A reason can be {MAX_REASON_LEN} characters at most.");
            return Err(Cause::Invalid.because(rule));
        }
        Ok(Note {
            until: self.length.map(|length| env.utc() + length),
            name,
            by: self.by.into(),
            reason,
        })
    }

    /// As in `for 10m, until 2030-01-01 00:10:00 UTC: spam`.
    fn terms(&self, note: &Note) -> String {
        let length = self.length.map(|length| format!("for {}, ", duration::show(length)));
        length.unwrap_or_default() + &note.terms()
    }
}

/// The network that stands for one person at `address`.
pub fn household(address: IpAddr) -> IpNet {
    let wider = IpNet::new(address, IPV6_HOUSEHOLD).ok().filter(|_| !address.is_loopback());
    wider.map_or(address.into(), |network| network.trunc())
}

/// The player that a slot's number, or a part of a name, stands for.
pub fn find<'a>(desk: &Desk<'a>, handle: &[u8]) -> Result<Player<'a>, Refusal> {
    let wanted = plain(handle).to_lowercase();
    if wanted.is_empty() {
        return Err(Cause::Invalid.because("Name a player, by slot or by a part of the name."));
    }
    if wanted.bytes().all(|byte| byte.is_ascii_digit()) {
        let holder = desk.players().find(|it| wanted.parse() == Ok(it.id.slot.index()));
        return holder
            .ok_or_else(|| Cause::Missing.because(format_args!("Nobody is in slot {wanted}.")));
    }
    let name_of = |player: &Player<'_>| plain(player.name).to_lowercase();
    let mut fitting: Vec<_> = desk.players().filter(|it| name_of(it).contains(&wanted)).collect();
    if fitting.iter().any(|it| name_of(it) == wanted) {
        fitting.retain(|it| name_of(it) == wanted);
    }
    match fitting[..] {
        [player] => Ok(player),
        [] => Err(Cause::Missing.because(format_args!("No player's name has \"{wanted}\" in it."))),
        _ => {
            let names = fitting.iter().map(describe).collect::<Vec<_>>().join(", ");
            Err(Cause::Invalid
                .because(format_args!("\"{wanted}\" fits several players: {names}. Use the slot.")))
        }
    }
}

fn describe(player: &Player<'_>) -> String {
    format!("{} (slot {})", plain(player.name), player.id.slot)
}

/// The audit log's entry for what a note tells of.
pub fn action(action: &'static str, note: &Note, network: Option<IpNet>) -> Action {
    let address = network.map(|it| it.to_string()).unwrap_or_default();
    Action {
        player: note.name.clone(),
        address,
        until: note.until,
        ..Action::new(&note.by, action, &note.reason)
    }
}

impl Admin {
    /// The mute that a player is under.
    pub fn mute_of(&self, player: PlayerId) -> Option<&Note> {
        self.mutes.of(player)
    }

    /// Takes a measure against a player, who is told of it.
    pub fn moderate(
        &mut self,
        measure: Measure,
        player: &Player<'_>,
        order: Order<'_>,
        desk: &mut Desk<'_>,
    ) -> Result<String, Refusal> {
        let (note, who) = (order.note(plain(player.name), desk.env)?, describe(player));
        let (network, terms) = (player.address.map(|it| household(it.ip())), order.terms(&note));
        let invalid = |problem: &str| Err(Cause::Invalid.because(format_args!("{who} {problem}")));
        match (measure, network) {
            (Measure::Kick, _) if order.length.is_none() => {
                let why = if note.reason.is_empty() {
                    String::new()
                } else {
                    format!(": {}", note.reason)
                };
                desk.drop_player(player.id, format!("was kicked{why}").as_bytes());
                self.audit(desk.env, action("kick", &note, None));
                Ok(format!("Kicked {who}{why}"))
            }
            (Measure::Kick | Measure::Ban, None) => {
                invalid("is a bot, which cannot be kept out. Kick it.")
            }
            (Measure::Kick | Measure::Ban, Some(network)) => {
                self.keep_out(network, note, &[player.id], desk)?;
                Ok(format!("Banned {who} at {network} {terms}"))
            }
            (Measure::Mute, _) => {
                desk.tell(Some(player.id), format!("^3You have been muted {terms}").as_bytes());
                self.audit(desk.env, action("mute", &note, network));
                self.mutes.add(player.id, network, note, desk.env)?;
                Ok(format!("Muted {who} {terms}"))
            }
            (Measure::Unmute, _) if order.length.is_some() => {
                invalid("was not unmuted: that takes no duration.")
            }
            (Measure::Unmute, _) if self.mutes.of(player.id).is_none() => invalid("is not muted."),
            (Measure::Unmute, _) => {
                self.audit(desk.env, action("unmute", &note, network));
                self.mutes.release(player.id, desk)?;
                Ok(format!("Unmuted {who}"))
            }
        }
    }

    /// Bans a network, and drops everyone who is here from it.
    pub fn ban_network(
        &mut self,
        network: IpNet,
        order: Order<'_>,
        desk: &mut Desk<'_>,
    ) -> Result<String, Refusal> {
        let (network, note) = (network.trunc(), order.note(String::new(), desk.env)?);
        let within =
            desk.players().filter(|it| it.address.is_some_and(|it| network.contains(&it.ip())));
        let (terms, players) = (order.terms(&note), within.map(|it| it.id).collect::<Vec<_>>());
        self.keep_out(network, note, &players, desk)?;
        Ok(format!("Banned {network} {terms}"))
    }

    fn keep_out(
        &mut self,
        network: IpNet,
        note: Note,
        players: &[PlayerId],
        desk: &mut Desk<'_>,
    ) -> Result<(), Refusal> {
        let outcome = self.bans.ban(desk.env, network, note.clone());
        if !matches!(outcome, Err(q3_bans::Failure::Refused(_))) {
            let reason = format!("was banned {}", note.terms());
            players.iter().for_each(|&player| desk.drop_player(player, reason.as_bytes()));
            self.audit(desk.env, action("ban", &note, Some(network)));
        }
        Ok(outcome?)
    }
}
