//! A recorded match, and the frames of a feed.
//!
//! Checksums would stop nearly every change to a file, so an input is frames, which are put into a
//! sound file. The first byte can ask for the rest to be taken as the file itself.

use std::io::{self, Cursor};
use std::time::Duration;

use q3_client::{Config, Playback};
use q3_tests::{Arena, Puppet, Setup, millis};
use q3_tv::export::{find_stays, write_demo};
use q3_tv::feed::Cue;
use q3_tv::file::{MatchFile, Writer};
use q3_tv::{Role, Source};

const AS_FILE: u8 = 1;

pub fn seeds() -> Vec<Vec<u8>> {
    let setup = Setup::qvm().set("sv_matchRecord", 1).set("sv_pure", 0).set("bot_enable", 0);
    let mut arena = setup.command("map oa_dm1").start();
    let players =
        ["Sarge", "Doom"].map(|it| arena.join(Config { scripted: true, ..arena.config(it) }));
    arena[players[0]].command("say hello").expect("a player in the game");
    arena.run_for(millis(1000));
    arena.console("quit");
    let bytes = arena.setup.shelf.demos.borrow()[0].1.clone();

    let (mut file, mut frames) = (MatchFile::open(Cursor::new(&bytes)).expect("a match"), vec![0]);
    while let Some(entry) = file.next_frame().expect("a sound file") {
        for part in [entry.frame, entry.mail] {
            frames.extend([&(part.len() as u16).to_le_bytes(), part].concat());
        }
    }
    vec![frames.clone(), frames, [&[AS_FILE], &bytes[..]].concat()]
}

/// The parts of an input, each after its length in two bytes.
fn parts(mut input: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let (length, rest) = input.split_first_chunk()?;
        let part;
        (part, input) = rest.split_at(rest.len().min(u16::from_le_bytes(*length).into()));
        Some(part)
    })
}

fn as_file(input: &[u8]) -> io::Result<Vec<u8>> {
    let (mut bytes, mut parts) = (Vec::new(), parts(input));
    let mut writer = Writer::new(&mut bytes, 0)?;
    while let Some(frame) = parts.next() {
        writer.add(50, frame, parts.next().unwrap_or_default())?;
    }
    writer.finish().map(|()| bytes)
}

/// Lists, exports and seeks.
pub fn run_file(input: &[u8]) -> bool {
    let bytes = match input {
        [AS_FILE, file @ ..] => file.to_vec(),
        _ => as_file(input.get(1..).unwrap_or_default()).expect("room in memory"),
    };
    let Ok(mut file) = MatchFile::open(Cursor::new(bytes)) else { return false };
    let mut stays = Vec::new();
    let _ = find_stays(&mut file, (Duration::ZERO, Duration::MAX), &mut stays);
    for stay in stays.iter().take(4) {
        let mut demo = Vec::new();
        let _ = write_demo(&mut file, stay, &mut demo);
        let _ = Playback::new(&demo).finish();
    }
    let _ = file.seek(file.duration / 2);
    while file.skip_damage() && file.next_frame().is_ok() {}
    !stays.is_empty()
}

/// Shows the frames to a viewer at a relay.
pub fn run_feed(input: &[u8]) -> bool {
    let mut arena = Puppet::default().setup().role(Role::Relay("source:1".into())).start();
    arena.open_tv(Source::feed());
    let config = Config { scripted: true, resend_interval: millis(50), ..Config::new("Viewer", 1) };
    let viewer = arena.add_viewer(config);
    let feed = |arena: &mut Arena, frame: &[u8]| {
        let station = arena.station.as_mut().expect("an open port");
        station.take_cue(Cue::Frame(frame.to_vec().into()));
        station.receive(([203, 0, 113, 1], 1).into(), b"\xff\xff\xff\xffgetstatus");
        arena.run_for(millis(50));
    };
    parts(input.get(1..).unwrap_or_default())
        .step_by(2)
        .take(64)
        .for_each(|it| feed(&mut arena, it));
    arena.type_line("tv");
    crate::assert_log_is_text(&arena);
    arena[viewer].stats().snapshots > 0
}
