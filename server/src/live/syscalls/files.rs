//! A file that cannot be opened, read or written is the game's to cope with, as it is in C. The
//! operator hears of anything that is more than a missing file.

use q3_abi::syscalls::FileCalls;
use q3_abi::{Buffer, GameError, Place, Result};
use q3_base::BString;
use q3_fs::{BadName, Error, GameFiles, Handle, HomeFolder, OpenMode};

use crate::env::Env;
use crate::live::Live;
use crate::parts::Parts;

/// The value of a file operation of the game's, or `None` once the operator has heard why not.
pub fn or_report<T>(env: &mut Env, outcome: std::result::Result<T, Error>) -> Option<T> {
    match outcome {
        Ok(value) => return Some(value),
        // Games go on using the handle 0 that a failed open gave them.
        Err(Error::NotFound(_) | Error::BadHandle(0)) => {}
        Err(error) if env.output.is_news(error.to_string().as_bytes()) => {
            env.report_file_error(error);
        }
        Err(_) => {}
    }
    None
}

impl FileCalls for Live<'_> {
    fn open_file(
        &mut self,
        path: BString,
        handle: Option<Place<'_, i32>>,
        mode: i32,
    ) -> Result<i32> {
        let mode = mode.try_into().map_err(GameError::new)?;
        let Some(handle) = handle else { return Ok(GameFiles::probe(&self.parts.env.files, path)) };
        let Parts { env, features, .. } = &*self.parts;
        let is_vetoed = || {
            let (home, folder) = (env.files.home(), env.files.home().folder(HomeFolder::Game));
            let Ok(on_disk) = home.path(HomeFolder::Game, &path) else { return false };
            // A folder of a feature's name would be in its way just as a file would.
            on_disk
                .ancestors()
                .take_while(|it| *it != folder)
                .any(|it| features.veto_write(it, env))
        };
        let opened = match mode != OpenMode::Read && is_vetoed() {
            true => Err(Error::Refused { path, reason: BadName::Private }),
            false => self.level.game_files.open(&env.files, path, mode),
        };
        let opened = or_report(&mut self.parts.env, opened);
        handle.set(opened.as_ref().map_or(0, |opened| opened.handle.0));
        Ok(opened.map_or(-1, |opened| opened.length))
    }

    fn read_file(&mut self, out: Buffer<'_>, handle: i32) -> Result {
        let mut data = vec![0; out.capacity()];
        let read = self.level.game_files.read(Handle(handle), &mut data);
        data.truncate(or_report(&mut self.parts.env, read).unwrap_or(0));
        out.fill(data);
        Ok(())
    }

    fn write_file(&mut self, data: Buffer<'_>, handle: i32) -> Result {
        let written = self.level.game_files.write(Handle(handle), &data.to_vec());
        or_report(&mut self.parts.env, written);
        Ok(())
    }

    fn close_file(&mut self, handle: i32) -> Result {
        let closed = self.level.game_files.close(Handle(handle));
        or_report(&mut self.parts.env, closed);
        Ok(())
    }

    fn list_files(
        &mut self,
        folder: BString,
        extension: Option<BString>,
        out: Buffer<'_>,
    ) -> Result<i32> {
        let list = self.parts.env.files.list_for_game(
            &folder,
            &extension.unwrap_or_default(),
            out.capacity(),
        );
        out.fill(list.bytes);
        Ok(list.count as i32)
    }

    fn seek_file(&mut self, handle: i32, offset: i32, origin: i32) -> Result<i32> {
        let origin = origin.try_into().map_err(GameError::new)?;
        let sought = self.level.game_files.seek(Handle(handle), offset, origin);
        Ok(or_report(&mut self.parts.env, sought).unwrap_or(-1))
    }
}
