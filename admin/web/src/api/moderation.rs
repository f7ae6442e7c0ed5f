//! Kicks, bans and mutes.

use q3_admin::{Cause, Measure, Order, Role, Sanction, duration};
use q3_server::Server;
use q3_server::address::parse_network;
use schemars::JsonSchema;
use serde::Deserialize;

use super::route::{Call, Done, Nothing, Outcome, at_desk, number};

/// How long a measure lasts, and why it is taken.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Terms {
    /// Such as `30s`, `10m`, `2h` or `7d`. Without it, a ban or a mute has no end.
    duration: Option<String>,
    /// The player is told this.
    #[serde(default)]
    reason: String,
    /// The player's `serial`. With it, nothing is done if someone else has taken the slot.
    serial: Option<u64>,
}

/// A ban of an address.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewBan {
    /// An address, or a network such as `192.0.2.0/24`.
    address: String,
    /// Such as `30s`, `10m`, `2h` or `7d`. Without it, the ban has no end.
    duration: Option<String>,
    /// Those who are kept out are told this.
    #[serde(default)]
    reason: String,
}

fn order<'a>(call: &'a Call, length: Option<&str>, reason: &'a str) -> Outcome<Order<'a>> {
    Ok(Order { by: &call.caller.name, length: length.map(duration::parse).transpose()?, reason })
}

pub fn measure(measure: Measure, server: &mut Server, call: &Call, terms: Terms) -> Outcome<Done> {
    let (slot, order) = (
        number::<usize>(&call.parameters[0])?,
        order(call, terms.duration.as_deref(), &terms.reason)?,
    );
    at_desk(server, |admin, desk| {
        let holder = desk.players().find(|it| it.id.slot.index() == slot);
        let player = holder.filter(|it| terms.serial.is_none_or(|serial| serial == it.id.serial));
        let player = player.ok_or_else(|| {
            Cause::Missing.because(format_args!("That player is not in slot {slot}."))
        })?;
        Ok(Done { output: admin.moderate(measure, &player, order, desk)? })
    })
}

pub fn list(server: &mut Server, _: &Call, _: Nothing) -> Outcome<Vec<Sanction>> {
    at_desk(server, |admin, desk| Ok(admin.sanctions(desk.env)))
}

pub fn ban(
    server: &mut Server,
    call: &Call,
    NewBan { address, duration, reason }: NewBan,
) -> Outcome<Done> {
    let network = parse_network(address.trim().as_bytes());
    let network = network
        .ok_or_else(|| Cause::Invalid.because(format_args!("\"{address}\" is not an address.")))?;
    let order = order(call, duration.as_deref(), &reason)?;
    at_desk(server, |admin, desk| Ok(Done { output: admin.ban_network(network, order, desk)? }))
}

pub fn lift(server: &mut Server, call: &Call, _: Nothing) -> Outcome<Done> {
    at_desk(server, |admin, desk| {
        let entry = admin.sanctions(desk.env).into_iter().find(|it| it.id == call.parameters[0]);
        let entry = entry.ok_or_else(|| Cause::Missing.because("That is not in force."))?;
        if entry.kind == "exception" && call.caller.role < Role::Owner {
            return Err(Cause::Forbidden.because("Only an owner can remove an exception."));
        }
        Ok(Done { output: admin.lift(&entry, &call.caller.name, desk)? })
    })
}
