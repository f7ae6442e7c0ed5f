//! Finding and reading a map, and explaining why that failed.

use std::io::{self, Read};

use q3_base::text::{Escaped, starts_with_folded};
use q3_base::{BString, ByteSlice};
use q3_collision::{Map, Options};
use q3_fs::{BlockChecksum, Error};

use crate::Server;
use crate::settings::{CM_NO_CURVES, CM_PLAYER_CURVE_CLIP};

/// How the names of the maps that come with Quake III Arena and Team Arena begin.
const RETAIL_PREFIXES: [&str; 7] =
    ["q3dm", "q3ctf", "q3tourney", "pro-q3", "mpteam", "mpterra", "mptourney"];

/// Sums up what is read through it, so that a map is inflated only once.
struct Summing<R> {
    reader: R,
    checksum: BlockChecksum,
}

impl<R: Read> Read for Summing<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.reader.read(buffer)?;
        self.checksum.update(&buffer[..count]);
        Ok(count)
    }
}

fn path_of(name: &[u8]) -> Vec<u8> {
    [b"maps/", name, b".bsp"].concat()
}

impl Server {
    /// Loads a map and gives its checksum, or says what is wrong.
    pub(super) fn read_map(&self, name: &[u8]) -> Result<(Map, i32), String> {
        let path = path_of(name);
        let reader = self.files.reader(&path).map_err(|error| match error {
            Error::NotFound(_) => self.explain_missing(name),
            error => error.to_string(),
        })?;
        let (length, holder) = (reader.len(), reader.os_path().display().to_string());
        let mut summing = Summing { reader, checksum: BlockChecksum::default() };
        let map = Map::read(&mut summing, length)
            .map_err(|error| format!("cannot load {} ({holder}): {error}", Escaped(&path)))?;
        map.set_options(Options {
            curves: !self.cvars.get(CM_NO_CURVES),
            curves_stop_points: self.cvars.get(CM_PLAYER_CURVE_CLIP),
        });
        Ok((map, summing.checksum.finish()))
    }

    /// Says what is wrong if there is no map of this name.
    pub(crate) fn check_map_exists(&self, name: &[u8]) -> Result<(), String> {
        if self.files.exists(path_of(name)) { Ok(()) } else { Err(self.explain_missing(name)) }
    }

    /// The names of all maps, sorted.
    pub(crate) fn map_names(&self) -> Vec<BString> {
        let files = self.files.list("maps", ".bsp");
        let mut names: Vec<BString> =
            files.iter().map(|file| file[..file.len() - ".bsp".len()].into()).collect();
        names.sort();
        names
    }

    fn explain_missing(&self, name: &[u8]) -> String {
        let names = self.map_names();
        let is_retail =
            RETAIL_PREFIXES.iter().any(|prefix| starts_with_folded(name, prefix.as_bytes()));
        let advice = if is_retail && !self.files.exists(path_of(b"q3dm2")) {
            let example = names.iter().find(|name| name.ends_with_str("dm17")).or(names.first());
            let example = example
                .map(|name| format!(" Or pick a map that is here, such as {}.", Escaped(name)));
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
}
