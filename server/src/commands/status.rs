//! The table of players, in each of the layouts that tools parse.

use std::net::SocketAddr;

use q3_abi::ClientNum;
use q3_base::BString;
use q3_base::text::coloured;
use q3_cvar::Command;

use super::padding;
use crate::clients::{Phase, Slots, nominal_rate};
use crate::env::Env;
use crate::level::Level;
use crate::parts::Parts;
use crate::settings::{MAPNAME, SV_STATUS_LAYOUT, StatusLayout};

struct Row {
    number: ClientNum,
    score: i32,
    phase: Phase,
    ping: i32,
    name: BString,
    silence_ms: u128,
    address: Option<SocketAddr>,
    qport: u16,
    rate: i32,
}

impl Row {
    fn name_width(&self) -> usize {
        coloured(&self.name).count()
    }

    fn host(&self) -> String {
        self.address.map_or_else(|| "bot".into(), |address| address.ip().to_string())
    }

    /// The ping, or the word for a client that is connected, loading or gone.
    fn ping_or(&self, [connected, loading, gone]: [&str; 3]) -> String {
        let word = match self.phase {
            Phase::Connected => connected,
            Phase::Loading => loading,
            Phase::Playing => "",
            Phase::Leaving | Phase::Gone { .. } => gone,
        };
        if word.is_empty() { format!("{:4}", self.ping) } else { word.into() }
    }
}

pub fn status(Parts { env, clients, features, .. }: &mut Parts, level: &Level, _: &Command) {
    let rows = rows(env, &clients.slots, level);
    let lines = match env.cvars.get(SV_STATUS_LAYOUT) {
        StatusLayout::Ioquake3 => ioquake3(&rows),
        StatusLayout::Id => id(&rows, true),
        StatusLayout::B3 => id(&rows, false),
        StatusLayout::Quake3e => quake3e(&rows),
    };
    env.output.line_of(&[b"map: ", env.cvars.get(MAPNAME)]);
    lines.iter().for_each(|line| env.output.line_of(&[line]));
    env.output.line("");
    // The tools that need id's columns take every further line for a player.
    let is_for_tools =
        matches!(env.cvars.get(SV_STATUS_LAYOUT), StatusLayout::Id | StatusLayout::B3);
    if features.veto_next_match() && !is_for_tools {
        env.output.line("Draining: the server quits when the match ends or it is empty.");
    }
}

fn rows(env: &Env, slots: &Slots, level: &Level) -> Vec<Row> {
    let rows = slots.iter().map(|(number, client)| {
        let link = client.as_human().map(|human| &human.link);
        Row {
            number,
            score: level.world.data.score(number),
            phase: client.phase,
            ping: client.ping(),
            name: client.name().into(),
            silence_ms: link.map_or(0, |link| env.now.saturating_sub(link.heard_at).as_millis()),
            address: client.address(),
            qport: link.map_or(0, |link| link.channel.qport()),
            rate: nominal_rate(env, client),
        }
    });
    rows.collect()
}

fn table(
    heading: [String; 2],
    rows: &[Row],
    sides: impl Fn(&Row) -> (String, Vec<u8>),
) -> Vec<Vec<u8>> {
    let line = |row: &Row| {
        let (before, after) = sides(row);
        [before.as_bytes(), &row.name, &after].concat()
    };
    heading.into_iter().map(String::into_bytes).chain(rows.iter().map(line)).collect()
}

fn ioquake3(rows: &[Row]) -> Vec<Vec<u8>> {
    let heading = [
        format!("cl score ping {:15} {:39} rate ", "name", "address"),
        format!("-- ----- ---- {:-<15} {:-<39} -----", "", ""),
    ];
    table(heading, rows, |row| {
        let before =
            format!("{:2} {:5} {} ", row.number, row.score, row.ping_or(["CON", "", "ZMB"]));
        let after = format!(" ^7{:38}  {:5}", row.host(), row.rate);
        (before, [padding(row.name_width(), 15), after.into()].concat())
    })
}

fn id(rows: &[Row], with_port: bool) -> Vec<Vec<u8>> {
    let heading = [
        "num score ping name            lastmsg address               qport rate".into(),
        "--- ----- ---- --------------- ------- --------------------- ----- -----".into(),
    ];
    table(heading, rows, |row| {
        let before =
            format!("{:3} {:5} {} ", row.number, row.score, row.ping_or(["CNCT", "", "ZMBI"]));
        let address = row
            .address
            .filter(|_| with_port)
            .map_or_else(|| row.host(), |address| address.to_string());
        let after = format!(" {:6} {address:21} {:5} {:5}", row.silence_ms, row.qport, row.rate);
        (before, [b"^7".into(), padding(row.name.len(), 16), after.into()].concat())
    })
}

fn quake3e(rows: &[Row]) -> Vec<Vec<u8>> {
    let names = rows.iter().map(Row::name_width).fold("name".len(), usize::max);
    let hosts = rows.iter().map(|row| row.host().len()).fold("address".len(), usize::max);
    let heading = [
        format!("cl score ping {:names$} {:hosts$} rate", "name", "address"),
        format!("-- ----- ---- {:-<names$} {:-<hosts$} -----", "", ""),
    ];
    table(heading, rows, |row| {
        let before =
            format!("{:2} {:5} {} ", row.number, row.score, row.ping_or([" CON", " PRM", " ZMB"]));
        let after = format!("^7 {:hosts$} {:5}", row.host(), row.rate);
        (before, [padding(row.name_width(), names), after.into()].concat())
    })
}
