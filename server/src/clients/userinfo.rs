//! A client's settings, and the few that the engine acts on.

use std::net::IpAddr;
use std::time::Duration;

use q3_abi::ClientNum;
use q3_base::Info;
use q3_net::WireFormat;

use super::{Client, Clients, Step};
use crate::env::Env;
use crate::match_event::MatchEventKind;
use crate::outputs::Outputs;
use crate::settings::{
    DEDICATED, Listing, SV_FPS, SV_LAN_FORCE_RATE, SV_MAX_RATE, SV_MIN_RATE, TIMESCALE,
};

/// The bytes a second that a client may ask for.
const MIN_RATE: i32 = 1000;
const MAX_RATE: i32 = 90_000;
/// What is assumed of a client that does not say.
const DEFAULT_RATE: i32 = 3000;
const DEFAULT_SNAPS: i32 = 20;
/// How `status` shows a LAN client and a bot.
const LAN_RATE: i32 = 99_999;
const BOT_RATE: i32 = 16_384;

/// A client's userinfo made safe for the game, with its true address. `None` if that does not fit.
pub fn clean_userinfo(text: &[u8], address: IpAddr) -> Option<Info> {
    // No real client sends these bytes. They would end a quoted name, a command or a log line.
    let text: Vec<u8> = text.iter().copied().filter(|byte| !b"\";\r\n".contains(byte)).collect();
    let mut userinfo = Info::parse(text);
    let handicap = userinfo.get("handicap");
    if !handicap.is_empty()
        && (handicap.len() > 4 || !(1..=100).contains(&userinfo.int("handicap")))
    {
        userinfo.set("handicap", "100").ok()?;
    }
    userinfo.set("ip", address.to_string()).ok()?;
    Some(userinfo)
}

fn int_or(userinfo: &Info, key: &str, default: i32) -> i32 {
    if userinfo.get(key).is_empty() { default } else { userinfo.int(key) }
}

/// The rate that a client has asked for or been given, as `status` shows it.
pub fn nominal_rate(env: &Env, client: &Client) -> i32 {
    match client.address() {
        None => BOT_RATE,
        Some(it) if skips_rate(env, it.ip()) && env.cvars.get(DEDICATED) == Listing::Lan => {
            LAN_RATE
        }
        Some(_) => int_or(&client.userinfo, "rate", DEFAULT_RATE).clamp(MIN_RATE, MAX_RATE),
    }
}

fn skips_rate(env: &Env, address: IpAddr) -> bool {
    env.cvars.get(SV_LAN_FORCE_RATE) && env.is_lan(address)
}

impl Clients {
    /// A client's newest userinfo, as soon as its rate of changes allows.
    pub(super) fn due_userinfo(&mut self, env: &Env, number: ClientNum) -> Option<Step> {
        let human = self.slots.human_mut(number)?;
        let text = human.throttle.due_userinfo(env.now)?;
        let userinfo = clean_userinfo(&text, human.link.address.ip());
        Some(userinfo.map_or(Step::Drop("userinfo string length exceeded"), Step::Userinfo))
    }

    /// Replaces a client's userinfo. A human's link is not tuned to it until [`Self::tune_link`].
    pub fn set_userinfo(
        &mut self,
        env: &Env,
        outputs: &mut Outputs,
        number: ClientNum,
        userinfo: Info,
    ) {
        let Some(client) = self.slots.get_mut(number) else { return };
        let old_name = client.name().to_owned();
        client.userinfo = userinfo;
        let player = client.id(number);
        if client.is_bot() && !client.has_joined {
            client.announce_join(env, outputs, number);
            outputs.match_events.push(env.now, MatchEventKind::Entered { player });
        } else if client.has_joined && client.name() != old_name {
            let name = client.name().into();
            outputs.match_events.push(env.now, MatchEventKind::Renamed { player, name });
        }
    }

    /// Sets a connection's pace from its userinfo and the server's limits.
    pub fn tune_link(&mut self, env: &Env, number: ClientNum) {
        let Some(client) = self.slots.get(number) else { return };
        let limit = |setting| {
            Some(env.cvars.get(setting))
                .filter(|&rate| rate != 0)
                .map(|rate: i32| rate.max(MIN_RATE))
        };
        let rate = nominal_rate(env, client)
            .min(limit(SV_MAX_RATE).unwrap_or(i32::MAX))
            .max(limit(SV_MIN_RATE).unwrap_or(0));
        let rate = ((rate as f32 * env.cvars.get(TIMESCALE)) as u32).max(1);
        let is_limited = client.address().is_some_and(|address| !skips_rate(env, address.ip()));
        let snaps =
            int_or(&client.userinfo, "snaps", DEFAULT_SNAPS).clamp(1, env.cvars.get(SV_FPS));
        let speaks_opus = client.userinfo.get("cl_voipProtocol").eq_ignore_ascii_case(b"opus");

        let Some(human) = self.slots.human_mut(number) else { return };
        human.link.rate = is_limited.then_some(rate);
        human.link.snapshot_interval = Duration::from_millis(1000 / snaps as u64);
        human.voice.capable = speaks_opus && human.link.channel.format() == WireFormat::Ioq3;
    }

    /// Applies changed limits to the clients that are already here.
    pub fn retune_links(&mut self, env: &Env) {
        let cvars = &env.cvars;
        let changes = [
            cvars.changes(SV_FPS),
            cvars.changes(SV_MIN_RATE),
            cvars.changes(SV_MAX_RATE),
            cvars.changes(SV_LAN_FORCE_RATE),
            cvars.changes(TIMESCALE),
        ];
        if std::mem::replace(&mut self.link_settings, changes) != changes {
            for number in self.slots.numbers() {
                self.tune_link(env, number);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_address_cannot_be_forged_or_crowded_out() {
        let address = "10.0.0.1".parse().unwrap();
        let clean =
            clean_userinfo(b"\\ip\\1.1.1.1\\name\\a;b\n\\IP\\2.2.2.2\\handicap\\0", address)
                .unwrap();
        assert_eq!(clean.to_string(), r"\ip\10.0.0.1\handicap\100\name\ab");
        assert_eq!(clean_userinfo(format!("\\a\\{}", "x".repeat(1015)).as_bytes(), address), None);
    }
}
