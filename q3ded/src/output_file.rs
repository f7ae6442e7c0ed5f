//! The files that the program writes when it is run as a tool.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

/// Fails unless `path` is free, or is a plain file that may be replaced.
pub fn check_free(path: &Path, force: bool) -> Result<(), String> {
    match fs::metadata(path) {
        Ok(found) if !found.is_file() => Err(format!("{} is not a plain file", path.display())),
        Ok(_) if !force => Err(format!("{} exists; --force replaces it", path.display())),
        _ => Ok(()),
    }
}

/// Writes what `fill` gives. The file appears in one step, so that a full disk leaves an old one
/// whole and a server never reads half of one.
pub fn write<T>(
    path: &Path,
    force: bool,
    fill: impl FnOnce(&mut BufWriter<File>) -> io::Result<T>,
) -> Result<T, String> {
    check_free(path, force)?;
    let draft = path.with_added_extension(format!("{}.part", std::process::id()));
    let write = || {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        let mut file = BufWriter::new(File::create(&draft)?);
        let outcome = fill(&mut file)?;
        file.flush()?;
        drop(file);
        fs::rename(&draft, path).map(|()| outcome)
    };
    write().map_err(|cause: io::Error| {
        let _ = fs::remove_file(&draft);
        format!("{} cannot be written: {cause}", path.display())
    })
}
