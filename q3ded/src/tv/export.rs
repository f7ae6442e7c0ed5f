//! `--export-demo`: lists a recorded match, or writes one player's demo of it.

use std::fmt::Write as _;
use std::fs::File;
use std::io::{self, BufReader, Write};
use std::path::Path;
use std::time::Duration;

use q3_base::text::{Escaped, plain};
use q3_tv::Stamp;
use q3_tv::export::{Stay, find_stays, stays_of, write_demo};
use q3_tv::file::{self, Ending, MatchFile};
use tracing::{error, info, warn};

use crate::arguments::Flags;
use crate::output_file;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
type Match = MatchFile<BufReader<File>>;

/// Does what the flags ask of the match at `path`, and says whether that went well.
pub fn run(path: &Path, flags: &Flags) -> bool {
    export(path, flags)
        .inspect_err(|cause| error!("cannot export {}: {cause}", path.display()))
        .is_ok()
}

fn export(path: &Path, flags: &Flags) -> Result<()> {
    let mut file = MatchFile::open(super::open_file(path)?)?;
    let length = Stamp(file.duration);
    match file.ending {
        Ending::Whole => {}
        Ending::CutShort => info!("The recording is unfinished or was cut short, at {length}."),
        Ending::Garbled => warn!("the file is damaged after {length}, and is read up to there"),
    }
    let (from, to) = (flags.from.map_or(Duration::ZERO, |it| it.0), flags.to.unwrap_or(length).0);
    if from > file.duration {
        return Err(format!("--from is past the end of the match, at {length}").into());
    } else if flags.to.is_some() && to <= from {
        return Err("--to must be later than --from".into());
    }
    let mut stays = Vec::new();
    let found =
        find_stays(&mut file, (from, to), &mut stays).map_err(|it| with_advice(it, &mut file));
    let Some((player, out)) = flags.player.as_ref().zip(flags.out.as_ref()) else {
        if !stays.is_empty() || found.is_ok() {
            // A reader that has seen enough, such as `head`, is no failure.
            let _ = io::stdout().write_all(listing(&file, &stays).as_bytes());
        }
        return Ok(found?);
    };
    found?;
    let stay = choose(&stays, player.as_encoded_bytes())?;
    if out.canonicalize().is_ok_and(|out| path.canonicalize().is_ok_and(|own| own == out)) {
        return Err("--out names the match's own file".into());
    }
    let frames = output_file::write(out, flags.force, |draft| {
        write_demo(&mut file, stay, draft).map_err(io::Error::other)
    })?;
    let (name, length) = (name(stay), Stamp(stay.to - stay.from));
    info!("Wrote {}: {name}, {length}, {frames} frames", out.display());
    let extension = q3_net::demo::extension(file.state.level.settings.int("protocol"));
    if out.extension().is_none_or(|it| !it.eq_ignore_ascii_case(&extension)) {
        warn!("clients find this demo only if its name ends in .{extension}");
    }
    Ok(())
}

/// The error, and which parts of the match can still be had.
fn with_advice(error: file::Error, file: &mut Match) -> String {
    let mut text = error.to_string();
    if let file::Error::Damaged { at, .. } = error {
        if at >= Duration::from_secs(1) {
            let _ = write!(text, "; --to {} gives the part before", Stamp(at));
        }
        if file.skip_damage() {
            let _ = write!(text, "; --from {} starts after it", seconds(file.position()));
        }
    }
    text
}

fn choose<'a>(stays: &'a [Stay], player: &[u8]) -> Result<&'a Stay> {
    let shown = Escaped(player);
    match stays_of(stays, player)[..] {
        [stay] => Ok(stay),
        [] => Err(format!(
            "no player in that time has the slot or the name {shown}; without --player they are listed"
        ))?,
        ref several => {
            let mut text =
                format!("{shown} fits {} stays in the match; give one of:", several.len());
            for stay in several {
                let (slot, from, to) = (stay.slot, seconds(stay.from), seconds(stay.to));
                let _ =
                    write!(text, "\n  --player {slot} --from {from} --to {to}   {}", name(stay));
            }
            Err(text.into())
        }
    }
}

/// A time that names its frame exactly.
fn seconds(time: Duration) -> String {
    format!("{:.3}", time.as_secs_f64())
}

fn name(stay: &Stay) -> String {
    let names: Vec<_> = stay.names.iter().rev().map(|it| Escaped(&plain(it)).to_string()).collect();
    match &names[..] {
        [latest, earlier @ ..] if !earlier.is_empty() => {
            format!("{latest} (was {})", earlier.join(", "))
        }
        _ => names.concat(),
    }
}

fn listing(file: &Match, stays: &[Stay]) -> String {
    let mut text = format!("map: {}\n", Escaped(&file.state.level.map));
    if let Some(date) = chrono::DateTime::from_timestamp(file.unix, 0) {
        let _ = writeln!(text, "date: {}", date.format("%Y-%m-%d %H:%M:%S UTC"));
    }
    let _ = writeln!(text, "length: {}\nslot     from       to name", Stamp(file.duration));
    for stay in stays {
        let (slot, from, to) = (stay.slot.index(), Stamp(stay.from), Stamp(stay.to));
        let _ = writeln!(text, "{slot:4} {from:>8} {to:>8} {}", name(stay));
    }
    text
}
