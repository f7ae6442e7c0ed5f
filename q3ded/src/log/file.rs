//! `qconsole.log`: opening it without losing another run's text, and writing it without filling
//! the disk.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tracing::warn;

use super::outlet::Outlet;

/// The file's name. The names of the files that are kept beside it start with this too.
pub const FILE_NAME: &str = "qconsole.log";

/// A file for the log.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LogFile {
    pub path: PathBuf,
    /// Whether the text of earlier runs stays.
    pub append: bool,
}

impl LogFile {
    /// The warning that opening the file would give, found without writing anything.
    pub fn problem(&self) -> Option<String> {
        let outcome = match self.path.is_dir() {
            true => Err(io::ErrorKind::IsADirectory.into()),
            false => crate::check::may_write(&self.path),
        };
        outcome.err().map(|cause| failure(&self.path, &cause))
    }
}

/// Starts a thread that adds text to the file at `path`, which is made if need be.
pub fn open(path: &Path) -> io::Result<Outlet> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    // Appending lets logrotate truncate the file without leaving a hole.
    let mut file = File::options().create(true).append(true).open(path)?;
    crate::crash::copy_report_to(file.try_clone().ok());
    let path = path.to_owned();
    let mut is_failing = false;
    let mut room = q3_fs::Room::default();
    Outlet::spawn("logfile", move |text| {
        let folder = path.parent().unwrap_or(&path);
        match room.take(folder, text.len() as u64).and_then(|()| file.write_all(&text)) {
            Ok(()) => {}
            // The warning is logged too, so repeating it would never end.
            Err(_) if std::mem::replace(&mut is_failing, true) => {}
            Err(cause) => warn!("{}", failure(&path, &cause)),
        }
    })
}

/// The warning for a file that cannot be written.
pub fn failure(path: &Path, cause: &io::Error) -> String {
    format!("logfile: cannot write {}: {cause}; check fs_homepath", path.display())
}
