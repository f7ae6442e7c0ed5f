//! The files that the game module has open.
//!
//! The game reads from the whole search path and writes only to its own folder in the home path.
//! It cannot read the saved settings, write the operator's configs, or fill the disk.

use std::fs::File;
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use q3_base::{BStr, BString};

use crate::room::Room;
use crate::search::readable;
use crate::{BadName, Error, FileReader, FileSystem, HomeFolder, names};

/// As many as the C engines have in all, so no mod needs more.
pub const MAX_HANDLES: usize = 63;

/// The game's number for an open file. 0 is never one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Handle(pub i32);

/// What a file is opened for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OpenMode {
    /// Reading.
    Read,
    /// Writing from empty.
    Write,
    /// Adding to the end.
    Append,
    /// Adding to the end, each write reaching the operating system at once.
    AppendSync,
}

/// What a seek counts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The current position.
    Current,
    /// The end of the file.
    End,
    /// The start of the file.
    Start,
}

impl TryFrom<i32> for OpenMode {
    type Error = Error;

    fn try_from(value: i32) -> Result<Self, Error> {
        numbered(&[Self::Read, Self::Write, Self::Append, Self::AppendSync], value, "file mode")
    }
}

impl TryFrom<i32> for Origin {
    type Error = Error;

    fn try_from(value: i32) -> Result<Self, Error> {
        numbered(&[Self::Current, Self::End, Self::Start], value, "seek origin")
    }
}

fn numbered<T: Copy>(choices: &[T], value: i32, what: &'static str) -> Result<T, Error> {
    let choice = usize::try_from(value).ok().and_then(|index| choices.get(index));
    choice.copied().ok_or(Error::BadArgument { what, value })
}

/// A file that has just been opened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Opened {
    /// Its handle.
    pub handle: Handle,
    /// What the syscall returns: the length when reading, otherwise 0.
    pub length: i32,
}

/// The game's table of open files.
#[derive(Debug, Default)]
pub struct GameFiles {
    slots: Vec<Option<OpenFile>>,
    room: Room,
}

#[derive(Debug)]
struct OpenFile {
    name: BString,
    stream: Stream,
}

#[derive(Debug)]
enum Stream {
    Reading(FileReader),
    Writing(Writer),
}

impl GameFiles {
    /// Opens a file under the lowest free handle.
    pub fn open(
        &mut self,
        files: &FileSystem,
        path: impl AsRef<[u8]>,
        mode: OpenMode,
    ) -> Result<Opened, Error> {
        let path = path.as_ref();
        let index = self.slots.iter().position(Option::is_none).unwrap_or(self.slots.len());
        if index == MAX_HANDLES {
            return Err(Error::TooManyHandles(path.into()));
        }
        let (length, stream) = if mode == OpenMode::Read {
            let path = game_readable(path)?;
            let reader = files.open_referenced(path, files.find(path))?;
            (length_of(&reader), Stream::Reading(reader))
        } else {
            (0, Stream::Writing(Writer::open(files, path, mode, &mut self.room)?))
        };
        self.slots.resize_with(self.slots.len().max(index + 1), || None);
        self.slots[index] = Some(OpenFile { name: path.into(), stream });
        Ok(Opened { handle: Handle(index as i32 + 1), length })
    }

    /// The answer to an open without a handle: 0 if there is no such file, else its length, but at
    /// least 1. Leaves no reference.
    pub fn probe(files: &FileSystem, path: impl AsRef<[u8]>) -> i32 {
        let reader =
            game_readable(path.as_ref()).and_then(|it| files.open_found(it, files.find(it)));
        reader.map_or(0, |reader| length_of(&reader).max(1))
    }

    /// Fills `out` unless the file ends first, and gives the number of bytes read.
    pub fn read(&mut self, handle: Handle, out: &mut [u8]) -> Result<usize, Error> {
        match stream(&mut self.slots, handle)? {
            Stream::Reading(reader) => reader.fill(out),
            Stream::Writing(_) => Err(Error::WrongMode { handle: handle.0, wanted: "reading" }),
        }
    }

    /// Writes `data`. A file that keeps failing, as on a full disk, gives an error only once.
    pub fn write(&mut self, handle: Handle, data: &[u8]) -> Result<(), Error> {
        match stream(&mut self.slots, handle)? {
            Stream::Writing(writer) => writer.write(data, &mut self.room),
            Stream::Reading(_) => Err(Error::WrongMode { handle: handle.0, wanted: "writing" }),
        }
    }

    /// Moves within a file, and gives what the syscall returns. That is 0 or -1 for a loose file.
    /// In a pk3 it is `offset`, and the position stops at either end.
    pub fn seek(&mut self, handle: Handle, offset: i32, origin: Origin) -> Result<i32, Error> {
        Ok(match stream(&mut self.slots, handle)? {
            Stream::Reading(reader) if reader.pak().is_some() => {
                seek_packed(reader, offset, origin).map_or(-1, |_| offset)
            }
            Stream::Reading(reader) => seek_loose(reader, offset, origin),
            // Writing beyond the end fills the gap.
            Stream::Writing(writer) => {
                match self.room.take_after_looking(writer.folder(), offset.try_into().unwrap_or(0))
                {
                    Ok(()) => seek_loose(&mut writer.file, offset, origin),
                    Err(_) => -1,
                }
            }
        })
    }

    /// Closes a file. The handle is free afterwards even if the last write fails.
    pub fn close(&mut self, handle: Handle) -> Result<(), Error> {
        match slot(&mut self.slots, handle)
            .and_then(Option::take)
            .ok_or(Error::BadHandle(handle.0))?
            .stream
        {
            Stream::Writing(mut writer) => writer.flush(),
            Stream::Reading(_) => Ok(()),
        }
    }

    /// Passes buffered writes to the operating system. Makes no system call if there are none.
    pub fn flush(&mut self) -> Result<(), Error> {
        let mut outcome = Ok(());
        for file in self.slots.iter_mut().flatten() {
            if let Stream::Writing(writer) = &mut file.stream {
                outcome = outcome.and(writer.flush());
            }
        }
        outcome
    }

    /// Closes every file, when the game shuts down.
    pub fn close_all(&mut self) -> Result<(), Error> {
        let outcome = self.flush();
        self.slots.clear();
        outcome
    }

    /// Each open file's handle and name.
    pub fn iter(&self) -> impl Iterator<Item = (Handle, &BStr)> {
        (1..)
            .zip(&self.slots)
            .filter_map(|(n, slot)| Some((Handle(n), slot.as_ref()?.name.as_ref())))
    }
}

fn slot(slots: &mut [Option<OpenFile>], handle: Handle) -> Option<&mut Option<OpenFile>> {
    slots.get_mut(usize::try_from(handle.0).ok()?.checked_sub(1)?)
}

fn stream(slots: &mut [Option<OpenFile>], handle: Handle) -> Result<&mut Stream, Error> {
    let file = slot(slots, handle).and_then(Option::as_mut);
    file.map(|file| &mut file.stream).ok_or(Error::BadHandle(handle.0))
}

#[derive(Debug)]
struct Writer {
    file: BufWriter<File>,
    path: PathBuf,
    is_sync: bool,
    is_failing: bool,
}

impl Writer {
    fn open(
        files: &FileSystem,
        name: &[u8],
        mode: OpenMode,
        room: &mut Room,
    ) -> Result<Self, Error> {
        let (home, path) = (files.home(), files.home().path(HomeFolder::Game, name)?);
        // Emptying a file that then cannot be filled would lose it, so this comes first.
        room.take_after_looking(home.folder(HomeFolder::Game), 0).map_err(Error::at(&path))?;
        files.claim_for_mod(name)?;
        let file = match mode {
            OpenMode::Write => home.create(HomeFolder::Game, name)?,
            _ => home.append(HomeFolder::Game, name)?,
        };
        Ok(Self {
            file: BufWriter::new(file),
            path,
            is_sync: mode == OpenMode::AppendSync,
            is_failing: false,
        })
    }

    fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    fn write(&mut self, data: &[u8], room: &mut Room) -> Result<(), Error> {
        match room.take(self.folder(), data.len() as u64).and_then(|()| self.file.write_all(data)) {
            Ok(()) if self.is_sync => self.flush(),
            Ok(()) => Ok(()),
            Err(cause) => self.fail(cause),
        }
    }

    fn flush(&mut self) -> Result<(), Error> {
        if self.file.buffer().is_empty() {
            return Ok(());
        }
        self.file.flush().map(|()| self.is_failing = false).or_else(|cause| self.fail(cause))
    }

    fn fail(&mut self, cause: io::Error) -> Result<(), Error> {
        let is_news = !std::mem::replace(&mut self.is_failing, true);
        if is_news { Err(Error::at(&self.path)(cause)) } else { Ok(()) }
    }
}

fn game_readable(path: &[u8]) -> Result<&[u8], Error> {
    if names::is_saved_config(path) {
        return Err(BadName::of(path)(BadName::Private));
    }
    readable(path)
}

fn length_of(reader: &FileReader) -> i32 {
    reader.len().try_into().unwrap_or(i32::MAX)
}

fn seek_loose(file: &mut impl Seek, offset: i32, origin: Origin) -> i32 {
    let to = match origin {
        Origin::Current => Some(SeekFrom::Current(offset.into())),
        Origin::End => Some(SeekFrom::End(offset.into())),
        Origin::Start => offset.try_into().ok().map(SeekFrom::Start),
    };
    if to.is_some_and(|to| file.seek(to).is_ok()) { 0 } else { -1 }
}

fn seek_packed(reader: &mut FileReader, offset: i32, origin: Origin) -> io::Result<u64> {
    let base = match origin {
        Origin::Current => reader.stream_position()?,
        Origin::End => reader.len(),
        Origin::Start => 0,
    };
    reader.seek(SeekFrom::Start(base.saturating_add_signed(offset.into()).min(reader.len())))
}
