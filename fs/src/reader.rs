//! An open file of the search path, loose or packed.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use q3_base::BString;

use crate::pak::{EntryReader, Key, OpenFiles};
use crate::{Error, Pak, PakFault};

/// The most that is inflated from a pk3 or loaded whole. It leaves room for the largest maps.
pub const MAX_FILE_SIZE: u64 = 256 << 20;

/// Streams a file. The errors of its `Read` name the file, and hold an [`Error`].
pub struct FileReader {
    name: BString,
    size: u64,
    body: Body,
}

enum Body {
    Loose { file: BufReader<File>, path: PathBuf },
    Packed { reader: EntryReader, pak: Arc<Pak>, entry: u16 },
}

impl FileReader {
    pub(crate) fn loose(name: &[u8], path: PathBuf) -> Result<Self, Error> {
        let file = File::open(&path).map_err(Error::at(&path))?;
        let size = file.metadata().map_err(Error::at(&path))?.len();
        Ok(Self { name: name.into(), size, body: Body::Loose { file: BufReader::new(file), path } })
    }

    pub(crate) fn packed(pak: &Arc<Pak>, entry: u16, files: &OpenFiles) -> Result<Self, Error> {
        let reader = EntryReader::open(pak, entry, files).map_err(corrupt(pak, entry))?;
        let (name, size) = (pak.entry_name(entry).into(), reader.size());
        Self { name, size, body: Body::Packed { reader, pak: Arc::clone(pak), entry } }.bounded()
    }

    /// The length of the whole file.
    pub fn len(&self) -> u64 {
        self.size
    }

    /// Whether the file has no bytes.
    pub fn is_empty(&self) -> bool {
        self.size == 0
    }

    /// The pk3 that the file is in, if any.
    pub fn pak(&self) -> Option<&Pak> {
        match &self.body {
            Body::Loose { .. } => None,
            Body::Packed { pak, .. } => Some(pak),
        }
    }

    pub(crate) fn entry(&self) -> Option<(&Pak, Key)> {
        match &self.body {
            Body::Loose { .. } => None,
            Body::Packed { pak, entry, reader } => Some((pak, (*entry, reader.crc()))),
        }
    }

    /// The pk3, or the loose file itself, for messages.
    pub fn os_path(&self) -> &Path {
        match &self.body {
            Body::Loose { path, .. } => path,
            Body::Packed { pak, .. } => pak.path(),
        }
    }

    /// Fills `out` unless the file ends first, and gives the number of bytes read.
    pub fn fill(&mut self, out: &mut [u8]) -> Result<usize, Error> {
        let mut filled = 0;
        while filled < out.len() {
            match self.read_some(&mut out[filled..])? {
                0 => break,
                count => filled += count,
            }
        }
        Ok(filled)
    }

    /// The rest of the file.
    pub fn into_bytes(self) -> Result<Vec<u8>, Error> {
        let mut this = self.bounded()?;
        let mut data = vec![0; this.size as usize];
        let filled = this.fill(&mut data)?;
        data.truncate(filled);
        Ok(data)
    }

    fn bounded(self) -> Result<Self, Error> {
        if self.size <= MAX_FILE_SIZE {
            return Ok(self);
        }
        Err(Error::TooLarge { holder: self.os_path().into(), path: self.name, size: self.size })
    }

    fn read_some(&mut self, out: &mut [u8]) -> Result<usize, Error> {
        match &mut self.body {
            Body::Loose { file, path } => file.read(out).map_err(Error::at(path)),
            Body::Packed { reader, pak, entry } => reader.read(out).map_err(corrupt(pak, *entry)),
        }
    }
}

impl Read for FileReader {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.read_some(out).map_err(io::Error::other)
    }
}

/// Going back in a pk3 inflates the file again from its start.
impl Seek for FileReader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        match &mut self.body {
            Body::Loose { file, .. } => file.seek(to),
            Body::Packed { reader, .. } => {
                reader.position = seek_target(to, reader.position, self.size)?;
                Ok(reader.position)
            }
        }
    }
}

impl std::fmt::Debug for FileReader {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("FileReader").field(&self.name).field(&self.os_path()).finish()
    }
}

pub(crate) fn seek_target(to: SeekFrom, position: u64, end: u64) -> io::Result<u64> {
    let target = match to {
        SeekFrom::Start(target) => Some(target),
        SeekFrom::Current(offset) => position.checked_add_signed(offset),
        SeekFrom::End(offset) => end.checked_add_signed(offset),
    };
    target.ok_or_else(|| io::Error::new(io::ErrorKind::InvalidInput, "seek before the start"))
}

fn corrupt(pak: &Pak, entry: u16) -> impl FnOnce(PakFault) -> Error {
    move |cause| Error::Corrupt {
        path: pak.entry_name(entry).into(),
        pak: pak.path().to_owned(),
        cause,
    }
}
