//! `--compile-aas`: compiles a map, or every map in a pk3, and writes the files.

use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf, is_separator};
use std::time::Instant;

use q3_aas_compiler::{Progress, Survey, compile};
use q3_base::text::Escaped;
use q3_base::{BString, ByteSlice, Vec3};
use q3_collision::Map;
use q3_fs::{FileSystem, HomeFolder, MAX_FILE_SIZE};
use q3_server::settings::FS_GAME;
use tracing::{error, info};
use zip::ZipArchive;

use crate::request::Request;
use crate::{output_file, rehearsal};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// What the command line asks for.
pub struct Order<'a> {
    pub map: &'a Path,
    pub out: Option<&'a Path>,
    pub force: bool,
    pub request: &'a Request,
}

impl Order<'_> {
    /// Says whether every map was compiled.
    pub fn run(&self) -> bool {
        let shown = self.map.display();
        self.compile_all().unwrap_or_else(|cause| {
            error!("cannot compile {shown}: {cause}");
            false
        })
    }

    fn compile_all(&self) -> Result<bool> {
        let is = |extension: &str| {
            self.map.extension().is_some_and(|it| it.eq_ignore_ascii_case(extension))
        };
        let text = self.map.as_os_str().as_encoded_bytes();
        if is("pk3") {
            return self.compile_pk3();
        }
        if is("bsp") && self.map.exists() {
            let stem = self.map.file_stem().unwrap_or_default().as_encoded_bytes();
            self.compile_one(stem, &read_whole(File::open(self.map)?)?, true)?;
        } else {
            let name = if is("bsp") { &text[..text.len() - ".bsp".len()] } else { text };
            let (name, files) = (name.strip_prefix(b"maps/").unwrap_or(name), self.files()?);
            let path = [b"maps/", name, b".bsp"].concat();
            if !files.exists(&path) {
                return Err(q3_server::explain_missing_map(&files, name).into());
            }
            self.compile_one(name, &files.read(path)?, true)?;
        }
        Ok(true)
    }

    /// One map that fails does not keep the others from being compiled.
    fn compile_pk3(&self) -> Result<bool> {
        let mut pk3 = ZipArchive::new(File::open(self.map)?)?;
        let map_name = |(place, path): (usize, &str)| {
            let (path, lower) =
                (path.replace('\\', "/"), path.to_ascii_lowercase().replace('\\', "/"));
            let name = lower.strip_prefix("maps/")?.strip_suffix(".bsp")?;
            Some((place, BString::from(&path["maps/".len()..][..name.len()])))
        };
        let maps: Vec<_> = pk3.file_names().enumerate().filter_map(map_name).collect();
        if maps.is_empty() {
            return Err("it holds no maps/NAME.bsp".into());
        }
        let mut is_all_done = true;
        for (place, name) in &maps {
            let bsp = pk3.by_index(*place).map_err(Into::into).and_then(read_whole);
            if let Err(cause) = bsp.and_then(|bsp| self.compile_one(name, &bsp, maps.len() == 1)) {
                error!("cannot compile {}: {cause}", Escaped(name));
                is_all_done = false;
            }
        }
        Ok(is_all_done)
    }

    /// The game's files, as a server with the same commands would find them.
    fn files(&self) -> Result<FileSystem> {
        let cvars = rehearsal::settings(self.request)?;
        Ok(q3_server::open_files(&cvars, cvars.get(FS_GAME))?)
    }

    fn compile_one(&self, name: &[u8], bsp: &[u8], is_alone: bool) -> Result<()> {
        let path = self.destination(name, is_alone)?;
        output_file::check_free(&path, self.force)?;
        let started = Instant::now();
        info!("Compiling {}", Escaped(name));
        let (map, checksum) = (Map::read(bsp, bsp.len() as u64)?, q3_fs::block_checksum(bsp));
        let file = compile(&map, checksum, 0, |Progress { step, count, what }| {
            info!("  [{step}/{}] {what}: {count}", Progress::STEPS);
        })?;
        let survey = Survey::new(&map, checksum, &file)?;
        output_file::write(&path, self.force, |draft| draft.write_all(&file))?;
        info!("Wrote {} in {:.2} s", path.display(), started.elapsed().as_secs_f32());
        report(&survey);
        Ok(())
    }

    fn destination(&self, name: &[u8], is_alone: bool) -> Result<PathBuf> {
        let Some(out) = self.out else {
            return Ok(self
                .files()?
                .home()
                .path(HomeFolder::Game, [b"maps/", name, b".aas"].concat())?);
        };
        let is_folder = out.is_dir() || out.to_string_lossy().ends_with(is_separator);
        if !is_folder && is_alone {
            return Ok(out.into());
        }
        if !is_folder && out.extension().is_some_and(|it| it.eq_ignore_ascii_case("aas")) {
            return Err("the pk3 holds several maps, so --out must be a folder".into());
        }
        let file = [name, b".aas"].concat();
        Ok(out.join(file.to_path()?.file_name().ok_or("its name is no file name")?))
    }
}

fn read_whole(file: impl Read) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if file.take(MAX_FILE_SIZE + 1).read_to_end(&mut bytes)? as u64 > MAX_FILE_SIZE {
        return Err(format!("it is larger than {} MiB", MAX_FILE_SIZE >> 20).into());
    }
    Ok(bytes)
}

fn report(survey: &Survey) {
    let (unreachable, items, spawn_points) =
        (survey.unreachable(), survey.items.len(), survey.spawn_points.len());
    if unreachable.is_empty() {
        return info!("Bots can reach all {items} items and {spawn_points} spawn points.");
    }
    info!(
        "Of {items} items and {spawn_points} spawn points, bots cannot reach {}:",
        unreachable.len()
    );
    for place in unreachable {
        let Vec3 { x, y, z } = place.origin;
        info!("  {} at {x} {y} {z}", Escaped(&place.class));
    }
}
