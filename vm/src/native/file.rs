//! Checks a library's file without running it.
//!
//! The system's loader reports a library for another platform as "not found" or "not valid", and
//! crashes on one that is cut short.

use std::fs;
use std::path::Path;

use object::{Object, ObjectSection, ObjectSegment, SectionKind};

use super::Platform;
use crate::LibraryError;
use crate::limits::MAX_LIBRARY_SIZE;

/// Linkers pad code with fewer zeros than this, to reach the next page.
const MAX_PADDING: usize = 4096;

/// The contents of a library that is whole and is built for this platform.
pub(super) struct LibraryFile(Vec<u8>);

impl LibraryFile {
    pub fn read(path: &Path) -> Result<Self, LibraryError> {
        let size = fs::metadata(path).map_err(LibraryError::Unreadable)?.len();
        if size > MAX_LIBRARY_SIZE {
            return Err(LibraryError::TooLarge(size));
        }
        let file = Self(fs::read(path).map_err(LibraryError::Unreadable)?);
        check_platform(&file.0)?;
        check_whole(&file.parse()?)?;
        Ok(file)
    }

    #[cfg(target_os = "linux")]
    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    /// The names that it exports. A packed library has no section table to list them from.
    pub fn exports(&self) -> Result<Option<Vec<&[u8]>>, LibraryError> {
        let library = self.parse()?;
        let names = library.exports().map_err(damaged)?.iter().map(|it| it.name()).collect();
        Ok(library.sections().next().map(|_| names))
    }

    fn parse(&self) -> Result<object::File<'_>, LibraryError> {
        object::File::parse(&*self.0).map_err(damaged)
    }
}

fn damaged(cause: impl ToString) -> LibraryError {
    LibraryError::Damaged(cause.to_string())
}

fn check_whole(library: &object::File<'_>) -> Result<(), LibraryError> {
    for segment in library.segments() {
        segment.data().map_err(damaged)?;
    }
    let code = || library.sections().filter(|section| section.kind() == SectionKind::Text);
    if library.sections().next().is_some() && code().next().is_none() {
        return Err(damaged("its section table lists no code"));
    }
    for section in code() {
        let mut zeros = section.data().map_err(damaged)?.split(|&byte| byte != 0);
        if zeros.any(|run| run.len() >= MAX_PADDING) {
            return Err(damaged("there are zeros where its code should be"));
        }
    }
    Ok(())
}

fn check_platform(file: &[u8]) -> Result<(), LibraryError> {
    match Platform::of_header(file) {
        Some(found) if found.may_be_ours() => Ok(()),
        Some(found) => Err(LibraryError::WrongPlatform(found)),
        None => Err(LibraryError::Refused("the file is not a library".into())),
    }
}
