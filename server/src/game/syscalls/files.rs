//! A file that cannot be opened, read or written is the game's to cope with, as it is in C. The
//! operator hears of anything that is more than a missing file.

use q3_abi::syscalls::FileCalls;
use q3_abi::{Buffer, GameError, Place, Result};
use q3_base::BString;
use q3_fs::{Error, GameFiles, Handle};

use crate::Server;

impl Server {
    /// Passes what the game has written on to the operating system.
    pub(crate) fn flush_game_files(&mut self) {
        if let Ok(flushed) = self.level.get_mut().map(|level| level.game_files.flush()) {
            self.or_report(flushed);
        }
    }

    /// Closes what the game has left open.
    pub(crate) fn close_game_files(&mut self) {
        if let Ok(closed) = self.level.get_mut().map(|level| level.game_files.close_all()) {
            self.or_report(closed);
        }
    }

    fn or_report<T>(&mut self, outcome: std::result::Result<T, Error>) -> Option<T> {
        match outcome {
            Ok(value) => return Some(value),
            // Games go on using the handle 0 that a failed open gave them.
            Err(Error::NotFound(_) | Error::BadHandle(0)) => {}
            Err(error) if self.console.advice.is_news(error.to_string().into_bytes()) => {
                self.report_file_error(error)
            }
            Err(_) => {}
        }
        None
    }
}

impl FileCalls for Server {
    fn open_file(
        &mut self,
        path: BString,
        handle: Option<Place<'_, i32>>,
        mode: i32,
    ) -> Result<i32> {
        let mode = mode.try_into().map_err(GameError::new)?;
        let Some(handle) = handle else { return Ok(GameFiles::probe(&self.files, path)) };
        let opened = self.level.get_mut()?.game_files.open(&self.files, path, mode);
        let opened = self.or_report(opened);
        handle.set(opened.as_ref().map_or(0, |opened| opened.handle.0));
        Ok(opened.map_or(-1, |opened| opened.length))
    }

    fn read_file(&mut self, out: Buffer<'_>, handle: i32) -> Result {
        let mut data = vec![0; out.capacity()];
        let read = self.level.get_mut()?.game_files.read(Handle(handle), &mut data);
        data.truncate(self.or_report(read).unwrap_or(0));
        out.fill(data);
        Ok(())
    }

    fn write_file(&mut self, data: Buffer<'_>, handle: i32) -> Result {
        let written = self.level.get_mut()?.game_files.write(Handle(handle), &data.to_vec());
        self.or_report(written);
        Ok(())
    }

    fn close_file(&mut self, handle: i32) -> Result {
        let closed = self.level.get_mut()?.game_files.close(Handle(handle));
        self.or_report(closed);
        Ok(())
    }

    fn list_files(
        &mut self,
        folder: BString,
        extension: Option<BString>,
        out: Buffer<'_>,
    ) -> Result<i32> {
        let list =
            self.files.list_for_game(&folder, &extension.unwrap_or_default(), out.capacity());
        out.fill(list.bytes);
        Ok(list.count as i32)
    }

    fn seek_file(&mut self, handle: i32, offset: i32, origin: i32) -> Result<i32> {
        let origin = origin.try_into().map_err(GameError::new)?;
        let sought = self.level.get_mut()?.game_files.seek(Handle(handle), offset, origin);
        Ok(self.or_report(sought).unwrap_or(-1))
    }
}
