//! `com_pipefile`: a named pipe whose lines run as console commands.

use std::io;
use std::path::{Component, Path, PathBuf};

use q3_base::text::{Escaped, starts_with_folded};
use q3_base::{BStr, ByteSlice};

use crate::log;
use crate::services::Services;

/// The pipe. Dropping it removes it.
#[derive(Debug)]
pub struct Pipe {
    _open: system::OpenPipe,
}

impl Pipe {
    /// Creates the pipe `name` inside `folder`, for this user alone, and starts to read it. The
    /// error is a warning for the operator.
    pub fn create(folder: &Path, name: &BStr, services: &Services) -> Result<Self, String> {
        let open = path_of(folder, name).and_then(|path| system::OpenPipe::new(path, services));
        open.map(|open| Self { _open: open }).map_err(|cause| failure(folder, name, &cause))
    }

    /// The warning that [`Self::create`] would give, unless it is that a server has the pipe now.
    pub fn problem(folder: &Path, name: &BStr) -> Option<String> {
        let outcome = || path_of(folder, name).and_then(|path| system::may_create(&path));
        (!name.is_empty()).then(outcome)?.err().map(|cause| failure(folder, name, &cause))
    }
}

fn path_of(folder: &Path, name: &BStr) -> io::Result<PathBuf> {
    let relative = name.to_path_lossy();
    if !relative.components().all(|part| matches!(part, Component::Normal(_))) {
        return Err(io::Error::other("the name must stay inside the game's home folder"));
    }
    // If the pipe were the log file, players' chat would be written to it and run as commands.
    if starts_with_folded(name, log::FILE_NAME.as_bytes()) {
        return Err(io::Error::other("the log has that name"));
    }
    Ok(folder.join(relative))
}

fn failure(folder: &Path, name: &BStr, cause: &io::Error) -> String {
    format!("com_pipefile: cannot create \"{}\" in {}: {cause}", Escaped(name), folder.display())
}

#[cfg(unix)]
mod system {
    use std::fs::{self, File, TryLockError};
    use std::io;
    use std::os::unix::fs::{FileTypeExt, MetadataExt, OpenOptionsExt};
    use std::path::{Path, PathBuf};
    use std::time::{Duration, Instant};

    use nix::sys::stat::Mode;
    use tokio::io::AsyncReadExt;
    use tokio::net::unix::pipe::Receiver;
    use tokio::task::JoinHandle;

    use crate::console::Lines;
    use crate::input::{Input, Inputs};
    use crate::services::Services;

    #[derive(Debug)]
    pub struct OpenPipe {
        path: PathBuf,
        /// The device and the inode, which tell this pipe from a later one of the same name.
        identity: (u64, u64),
        reader: JoinHandle<()>,
    }

    impl OpenPipe {
        pub fn new(path: PathBuf, services: &Services) -> io::Result<Self> {
            may_create(&path)?;
            let folder = path.parent().unwrap_or(&path);
            fs::create_dir_all(folder)?;
            // Servers that start together take turns, or one could remove the other's new pipe.
            let _turn = lock_briefly(folder)?;
            if path.exists() {
                remove_abandoned(&path)?;
            }
            nix::unistd::mkfifo(&path, Mode::S_IRUSR | Mode::S_IWUSR)?;
            // Being a writer too keeps the pipe from ending each time that a script closes it.
            let file = File::options().read(true).write(true).open(&path)?;
            let identity = identity(&file.metadata()?);
            Ok(Self { path, identity, reader: services.spawn(|inputs| read(file, inputs)) })
        }
    }

    impl Drop for OpenPipe {
        fn drop(&mut self) {
            if fs::symlink_metadata(&self.path).is_ok_and(|it| identity(&it) == self.identity) {
                let _ = fs::remove_file(&self.path);
            }
            self.reader.abort();
        }
    }

    pub fn may_create(path: &Path) -> io::Result<()> {
        if fs::symlink_metadata(path).is_ok_and(|old| !old.file_type().is_fifo()) {
            return Err(io::Error::other("a file of that name is in the way"));
        }
        // An old pipe is replaced, so test the folder's permissions by asking about a new name.
        crate::check::may_write(&path.with_added_extension("new"))
    }

    /// Locks `folder` until the result is dropped. Another server holds the lock for microseconds,
    /// but a wrapper such as flock(1) may hold it for good, so the wait is bounded.
    fn lock_briefly(folder: &Path) -> io::Result<File> {
        let (folder, start) = (File::open(folder)?, Instant::now());
        while matches!(folder.try_lock(), Err(TryLockError::WouldBlock))
            && start.elapsed() < Duration::from_millis(250)
        {
            std::thread::sleep(Duration::from_millis(1));
        }
        Ok(folder)
    }

    /// Removes the pipe that a killed server left. Opening a pipe to write, without waiting,
    /// succeeds only if it has a reader.
    fn remove_abandoned(path: &Path) -> io::Result<()> {
        match File::options().write(true).custom_flags(libc::O_NONBLOCK).open(path) {
            Ok(_) => Err(io::Error::other("another server is reading it; choose another name")),
            Err(_) => fs::remove_file(path),
        }
    }

    fn identity(metadata: &fs::Metadata) -> (u64, u64) {
        (metadata.dev(), metadata.ino())
    }

    async fn read(file: File, inputs: Inputs) {
        let Ok(mut pipe) = Receiver::from_file(file) else { return };
        let (mut lines, mut buffer) = (Lines::default(), [0; 4096]);
        while let Ok(count @ 1..) = pipe.read(&mut buffer).await {
            for line in lines.push(&buffer[..count]) {
                let _ = inputs.send(Input::Line(line)).await;
            }
        }
    }
}

#[cfg(windows)]
mod system {
    use std::io;
    use std::path::{Path, PathBuf};

    use crate::services::Services;

    #[derive(Debug)]
    pub struct OpenPipe;

    impl OpenPipe {
        pub fn new(path: PathBuf, _: &Services) -> io::Result<Self> {
            may_create(&path).map(|()| Self)
        }
    }

    pub fn may_create(_: &Path) -> io::Result<()> {
        Err(io::Error::other("Windows has no such pipes; use rcon or standard input"))
    }
}
