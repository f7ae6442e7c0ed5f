//! Files for plugins, where the engine cannot open one as Quake III does. They are in the proxy's
//! folder. A handle that is not one of these is the engine's, and the methods give `None` for it.

use std::cell::RefCell;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Component, PathBuf};

use q3_base::ByteSlice;
use q3_qmm::words::{address, c_string, pointer};

use crate::connection::Connection;

/// Above the handles of every engine.
const FIRST_HANDLE: isize = 1000;

/// `FS_SEEK_END`.
const FROM_END: isize = 1;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Read,
    Write,
    Append,
}

pub struct Files {
    connection: &'static Connection,
    folder: PathBuf,
    open: RefCell<Vec<Option<File>>>,
}

impl Files {
    pub fn new(connection: &'static Connection, folder: PathBuf) -> Self {
        Self { connection, folder, open: RefCell::default() }
    }

    /// Gives the file's length, or -1. With a null `handle` it leaves nothing open.
    ///
    /// # Safety
    /// `handle` must be null or point to a word.
    pub unsafe fn open(&self, name: &[u8], handle: isize, mode: i32) -> isize {
        let mode = match mode - self.connection.game.table.read_mode {
            ..=0 => Mode::Read,
            1 => Mode::Write,
            _ => Mode::Append,
        };
        let opened = self.open_in_engine(name, mode).unwrap_or_else(|| self.open_here(name, mode));
        let (number, len) = opened.unwrap_or((0, -1));
        // SAFETY: the caller vouches for the pointer.
        match unsafe { pointer::<isize>(handle).as_mut() } {
            Some(handle) => *handle = number,
            None => drop(self.close(number)),
        }
        len
    }

    /// The handle and the length, if the table has a call for this mode and that succeeds.
    fn open_in_engine(&self, name: &[u8], mode: Mode) -> Option<Option<(isize, isize)>> {
        let role = if mode == Mode::Write { "OPEN_TO_WRITE" } else { "OPEN_TO_APPEND" };
        let (connection, name) = (self.connection, c_string(name));
        connection.game.syscall(role).filter(|_| mode != Mode::Read)?;
        // SAFETY: the first call takes a name, and the others its handle and numbers.
        unsafe {
            let handle = connection.call_role(role, &[address(name.as_ptr())]);
            if handle == 0 || mode == Mode::Write {
                return Some((handle != 0).then_some((handle, 0)));
            }
            connection.call_role("G_FS_SEEK", &[handle, 0, FROM_END]);
            Some(Some((handle, connection.call_role("G_FS_TELL", &[handle]))))
        }
    }

    fn open_here(&self, name: &[u8], mode: Mode) -> Option<(isize, isize)> {
        // A name may hold a player's text, so it cannot leave the folder.
        let name = name.replace("\\", "/");
        let relative = name.trim_start_with(|it| it == '/').to_path().ok()?;
        let goes_down = |part| matches!(part, Component::Normal(_) | Component::CurDir);
        let path = relative.components().all(goes_down).then(|| self.folder.join(relative))?;
        if mode != Mode::Read {
            fs::create_dir_all(path.parent()?).ok()?;
        }
        let file = match mode {
            Mode::Read => File::open(path),
            Mode::Write => File::create(path),
            Mode::Append => File::options().create(true).append(true).open(path),
        };
        let file = file.ok()?;
        let len = i32::try_from(file.metadata().ok().filter(|it| it.is_file())?.len()).ok()?;
        let mut open = self.open.borrow_mut();
        let index = open.iter().position(Option::is_none).unwrap_or(open.len());
        if index == open.len() {
            open.push(None);
        }
        open[index] = Some(file);
        Some((FIRST_HANDLE + index.cast_signed(), len as isize))
    }

    /// Gives what `work` counts, or 0 if it fails or the file has been closed.
    fn with(
        &self,
        handle: isize,
        work: impl FnOnce(&mut Option<File>) -> Option<usize>,
    ) -> Option<isize> {
        let index = usize::try_from(handle as i32 as isize - FIRST_HANDLE).ok()?;
        Some(self.open.borrow_mut().get_mut(index).and_then(work).unwrap_or(0).cast_signed())
    }

    /// # Safety
    /// `buffer` must be null or have `len` bytes.
    pub unsafe fn read(&self, buffer: isize, len: isize, handle: isize) -> Option<isize> {
        self.with(handle, |file| {
            let len = usize::try_from(len as i32).ok().filter(|_| buffer != 0)?;
            // SAFETY: the caller vouches for the buffer.
            let mut buffer = unsafe { std::slice::from_raw_parts_mut(pointer(buffer), len) };
            Some(io::copy(&mut file.as_mut()?.take(len as u64), &mut buffer).ok()? as usize)
        })
    }

    /// # Safety
    /// As for [`Self::read`].
    pub unsafe fn write(&self, buffer: isize, len: isize, handle: isize) -> Option<isize> {
        self.with(handle, |file| {
            let len = usize::try_from(len as i32).ok().filter(|_| buffer != 0)?;
            // SAFETY: the caller vouches for the buffer.
            let data = unsafe { std::slice::from_raw_parts(pointer(buffer), len) };
            file.as_mut()?.write_all(data).ok().map(|()| len)
        })
    }

    pub fn close(&self, handle: isize) -> Option<isize> {
        self.with(handle, |file| file.take().map(|_| 0))
    }

    pub fn close_all(&self) {
        self.open.take();
    }
}
