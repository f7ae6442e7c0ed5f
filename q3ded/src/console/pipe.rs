//! `com_pipefile`: a named pipe whose lines run as console commands.

use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use tokio::task::JoinHandle;

use crate::services::Services;

/// The pipe. Dropping it removes it.
#[derive(Debug)]
pub struct Pipe {
    path: PathBuf,
    reader: JoinHandle<()>,
}

impl Pipe {
    /// Creates the pipe `name` inside `folder`, for this user alone, and starts to read it.
    pub fn create(folder: &Path, name: &Path, services: &Services) -> io::Result<Self> {
        if !name.components().all(|part| matches!(part, Component::Normal(_))) {
            return Err(io::Error::other("the name must stay inside the game's home folder"));
        }
        let path = folder.join(name);
        Ok(Self { reader: read_new_pipe(&path, services)?, path })
    }
}

impl Drop for Pipe {
    fn drop(&mut self) {
        self.reader.abort();
        let _ = fs::remove_file(&self.path);
    }
}

#[cfg(unix)]
fn read_new_pipe(path: &Path, services: &Services) -> io::Result<JoinHandle<()>> {
    use std::os::unix::fs::FileTypeExt;

    use nix::sys::stat::Mode;
    use tokio::io::AsyncReadExt;
    use tokio::net::unix::pipe::Receiver;

    use super::Lines;
    use crate::input::Input;

    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    // A server that was killed leaves its pipe behind. Anything else there is not ours to remove.
    if fs::symlink_metadata(path).is_ok_and(|old| old.file_type().is_fifo()) {
        fs::remove_file(path)?;
    }
    nix::unistd::mkfifo(path, Mode::S_IRUSR | Mode::S_IWUSR)?;
    // Being a writer too keeps the pipe from ending each time that a script closes it.
    let file = fs::File::options().read(true).write(true).open(path)?;
    Ok(services.spawn(|inputs| async move {
        let Ok(mut pipe) = Receiver::from_file(file) else { return };
        let (mut lines, mut buffer) = (Lines::default(), [0; 4096]);
        while let Ok(count @ 1..) = pipe.read(&mut buffer).await {
            for line in lines.push(&buffer[..count]) {
                let _ = inputs.send(Input::Line(line)).await;
            }
        }
    }))
}

#[cfg(windows)]
fn read_new_pipe(_: &Path, _: &Services) -> io::Result<JoinHandle<()>> {
    Err(io::Error::other("Windows has no such pipes; use rcon or standard input"))
}
