//! Finding and reading a map, and explaining why that failed.

use std::fmt::Display;
use std::panic::resume_unwind;
use std::thread;

use q3_base::text::Escaped;
use q3_base::{BString, ByteSlice, Tokens};
use q3_collision::{Map, Options};
use q3_cvar::Cvars;
use q3_fs::{Error, FileReader, FileSystem, Location, Summing};

use crate::env::Env;
use crate::settings::{CM_NO_CURVES, CM_PLAYER_CURVE_CLIP, SV_PURE};

/// The maps that come with Quake III Arena and Team Arena: each series, and its numbers.
const RETAIL_MAPS: [(&str, &[u8]); 8] = [
    ("q3dm", &[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19]),
    ("q3tourney", &[1, 2, 3, 4, 5, 6]),
    ("q3ctf", &[1, 2, 3, 4]),
    ("pro-q3dm", &[6, 13]),
    ("pro-q3tourney", &[2, 4]),
    ("mpteam", &[1, 2, 3, 4, 5, 6, 7, 8]),
    ("mpterra", &[1, 2, 3]),
    ("mptourney", &[1, 2, 3, 4]),
];

fn path_of(name: &[u8]) -> Vec<u8> {
    [b"maps/", name, b".bsp"].concat()
}

/// A map that has been read.
pub struct MapFile {
    /// Its name, as it was asked for.
    pub name: BString,
    /// Its geometry.
    pub map: Map,
    /// The checksum of the file.
    pub checksum: i32,
}

/// A map that has been found. It borrows nothing, so another thread can read it.
pub struct Found {
    name: BString,
    reader: FileReader,
    options: Options,
}

/// Loads a map, or says what is wrong.
pub fn read(files: &FileSystem, cvars: &Cvars, name: &[u8]) -> Result<MapFile, String> {
    find(files, cvars, name)?.read()
}

/// Opens a map, or says why there is none.
pub fn find(files: &FileSystem, cvars: &Cvars, name: &[u8]) -> Result<Found, String> {
    let reader = files.reader(path_of(name)).map_err(|error| match error {
        Error::NotFound(_) => explain_missing(files, name),
        error => error.to_string(),
    })?;
    let options = Options {
        curves: !cvars.get(CM_NO_CURVES),
        curves_stop_points: cvars.get(CM_PLAYER_CURVE_CLIP),
    };
    Ok(Found { name: name.into(), reader, options })
}

impl Found {
    /// Loads it on another thread, while this one does `work`.
    pub fn read_during<T>(mut self, work: impl FnOnce() -> T) -> (Result<MapFile, String>, T) {
        let (read, outcome) = thread::scope(|scope| {
            let reading =
                thread::Builder::new().name("map".into()).spawn_scoped(scope, || self.read());
            let outcome = work();
            (reading.map(|it| it.join().unwrap_or_else(|panic| resume_unwind(panic))), outcome)
        });
        (read.unwrap_or_else(|_no_thread| self.read()), outcome)
    }

    /// Loads it, or says what is wrong.
    pub fn read(&mut self) -> Result<MapFile, String> {
        let (length, holder) = (self.reader.len(), self.reader.os_path().display().to_string());
        let refusal = |cause: &dyn Display| {
            format!("cannot load {} ({holder}): {cause}", Escaped(&path_of(&self.name)))
        };
        let mut summing = Summing::new(&mut self.reader);
        let map = Map::read(&mut summing, length).map_err(|error| refusal(&error))?;
        if !starts_with_worldspawn(map.entity_text()) {
            return Err(refusal(&"its first entity is not worldspawn, so no game can start on it"));
        }
        map.set_options(self.options);
        Ok(MapFile { name: self.name.clone(), map, checksum: summing.finish() })
    }
}

/// Every game fails on a map whose first entity is another.
fn starts_with_worldspawn(entity_text: &[u8]) -> bool {
    let mut tokens = Tokens::new(entity_text).skip(1).take_while(|token| *token != b"}");
    let mut pairs = std::iter::from_fn(|| Some((tokens.next()?, tokens.next()?)));
    let class = pairs.find(|(key, _)| key.eq_ignore_ascii_case(b"classname"));
    class.is_some_and(|(_, class)| class.eq_ignore_ascii_case(b"worldspawn"))
}

/// Why no client could load this map from a pure server, if none could.
pub fn why_unpure(env: &Env, name: &[u8]) -> Option<String> {
    let path = path_of(name);
    let is_loose = matches!(env.files.locate(&path), Some(Location::Loose { .. }));
    (is_loose && env.cvars.get(SV_PURE) && !env.files.is_packed(&path)).then(|| {
        format!(
            "{} is not in a pk3, and clients of a pure server load maps only from those. Zip it into one, or set sv_pure 0",
            Escaped(&path)
        )
    })
}

/// The names of all maps, sorted.
pub fn names(files: &FileSystem) -> Vec<BString> {
    let files = files.list("maps", ".bsp");
    let mut names: Vec<BString> =
        files.iter().map(|file| file[..file.len() - ".bsp".len()].into()).collect();
    names.sort();
    names
}

/// What to tell an operator who has named a map that is not there.
pub fn explain_missing(files: &FileSystem, name: &[u8]) -> String {
    let names = names(files);
    let mut retail = RETAIL_MAPS
        .iter()
        .flat_map(|(series, numbers)| numbers.iter().map(move |it| format!("{series}{it}")));
    let is_retail = retail.any(|known| name.eq_ignore_ascii_case(known.as_bytes()));
    let advice = if is_retail && !files.exists(path_of(b"q3dm2")) {
        let example = names.iter().find(|name| name.ends_with_str("dm17")).or(names.first());
        let example =
            example.map(|name| format!(" Or pick a map that is here, such as {}.", Escaped(name)));
        format!(
            "It is part of retail Quake III Arena, whose data is not free and is not in use here. Copy its \
                 pak0.pk3 to pak8.pk3 into a baseq3 folder, and name the folder above that with +set fs_basepath.{}",
            example.unwrap_or_default(),
        )
    } else if let Some(nearest) = q3_cvar::nearest(name, &names) {
        format!("Did you mean {}?", Escaped(nearest))
    } else {
        "\"dir maps bsp\" lists the maps.".into()
    };
    format!("Can't find map {}. {advice}", Escaped(&path_of(name)))
}
