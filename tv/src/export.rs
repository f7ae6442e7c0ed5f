//! Who is in a recorded match, and an ordinary demo of one of them.

use std::io::{self, Read, Seek, Write};
use std::time::Duration;

use q3_abi::{ClientNum, MAX_CLIENTS};
use q3_base::BString;
use q3_base::text::plain;
use q3_demos::Encoder;
use q3_net::ServerWriter;
use q3_net::demo::END;
use q3_server::{FrameNum, Gamestate};

use crate::file::{self, MatchFile, read_mail};
use crate::stream::Damage;

/// Far more than join one match in a day. They bound the memory that a hostile file can take.
const MAX_STAYS: usize = 100_000;
const MAX_NAMES: usize = 32;

/// One player's unbroken time in the world.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stay {
    /// The slot.
    pub slot: ClientNum,
    /// Its names, the latest last.
    pub names: Vec<BString>,
    /// The time of its first frame.
    pub from: Duration,
    /// The time of its last frame.
    pub to: Duration,
}

/// Why a demo could not be made.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The match cannot be read.
    #[error(transparent)]
    Read(#[from] file::Error),
    /// The demo cannot be written.
    #[error(transparent)]
    Write(#[from] io::Error),
}

/// Adds the stays between two times to `stays`, in the order in which they begin. After an error
/// it has those up to the damage.
pub fn find_stays<R: Read + Seek>(
    file: &mut MatchFile<R>,
    (from, to): (Duration, Duration),
    stays: &mut Vec<Stay>,
) -> Result<(), file::Error> {
    // Each slot's serial number and its place in `stays`.
    let mut open: [Option<(u64, usize)>; MAX_CLIENTS] = [None; _];
    file.seek(from)?;
    while file.position() <= to {
        let at = file.position();
        for (slot, open) in ClientNum::first(MAX_CLIENTS).zip(&mut open) {
            let seat = file.state.seat(slot);
            open.take_if(|(serial, _)| seat.is_none_or(|seat| seat.serial != *serial));
            let Some(seat) = seat else { continue };
            let &mut (_, index) = open.get_or_insert_with(|| {
                stays.push(Stay { slot, names: Vec::new(), from: at, to: at });
                (seat.serial, stays.len() - 1)
            });
            let Stay { names, to, .. } = &mut stays[index];
            *to = at;
            if names.last() != Some(&seat.name) {
                names.retain(|name| *name != seat.name);
                names.truncate(MAX_NAMES - 1);
                names.push(seat.name.clone());
            }
        }
        if stays.len() > MAX_STAYS {
            return Err(file::Error::Damaged { at, cause: Damage("over 100,000 players join") });
        }
        if at == to || file.next_frame()?.is_none() {
            break;
        }
    }
    Ok(())
}

/// The stays that a slot's number or a name stands for. A name is tried as it is, and then in any
/// case and without its colours.
pub fn stays_of<'a>(stays: &'a [Stay], handle: &[u8]) -> Vec<&'a Stay> {
    let number = str::from_utf8(handle).ok().and_then(|text| text.parse::<usize>().ok());
    let is_like = |name: &BString| plain(name).eq_ignore_ascii_case(&plain(handle));
    let tests: [&dyn Fn(&Stay) -> bool; 3] = [
        &|stay| Some(stay.slot.index()) == number,
        &|stay| stay.names.iter().any(|name| name == handle),
        &|stay| stay.names.iter().any(is_like),
    ];
    let mut found = tests.iter().map(|test| stays.iter().filter(|it| test(it)).collect::<Vec<_>>());
    found.find(|stays| !stays.is_empty()).unwrap_or_default()
}

/// Writes the demo that `record` would have made of a stay, and says how many frames it has.
pub fn write_demo<R: Read + Seek>(
    file: &mut MatchFile<R>,
    stay: &Stay,
    out: &mut impl Write,
) -> Result<usize, Error> {
    file.seek(stay.from)?;
    let (state, writer) = (&file.state, &mut ServerWriter::default());
    let mut history = state.level.history();
    let gamestate = Gamestate {
        checksum_feed: state.level.checksum_feed,
        configstrings: &state.strings,
        history: &history,
        client: None,
    };
    let (mut demo, mut frames) = (Encoder::start(gamestate, stay.slot, writer)?, 0);
    while let Some(seat) = file.state.seat(stay.slot) {
        let (state, at) = (&file.state, file.position());
        history.record(state.entities(), demo.last_frame().unwrap_or(FrameNum::MAX));
        let snapshot = (seat.sight.view(seat.player, history.frame()), state.time, state.flags());
        demo.add(at, snapshot, writer, |out, view, how| history.write_view(out, view, how))?;
        out.write_all(&demo.bytes)?;
        demo.bytes.clear();
        frames += 1;
        if at >= stay.to {
            break;
        }
        let Some(entry) = file.next_frame()? else { break };
        let mail = read_mail(entry.mail, stay.slot);
        for command in mail.map_err(|cause| file::Error::Damaged { at, cause })? {
            demo.note(&command);
        }
    }
    out.write_all(&END)?;
    Ok(frames)
}
