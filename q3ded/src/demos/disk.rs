//! The writing thread's side: the demos that are open.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};

use q3_demos::NewDemo;

use super::prune::Folder;
use super::{DemoId, Fault, Job, NameTest};

/// How many numbered names are tried. Only demos of the same slot and second share a name.
const MAX_NAMES_TRIED: u32 = 100;

struct OpenDemo {
    file: File,
    path: PathBuf,
    is_automatic: bool,
    fault: Fault,
}

/// The open files, and the folder that automatic ones are going to.
pub struct Disk {
    is_own_name: NameTest,
    open: HashMap<DemoId, OpenDemo>,
    automatic: Folder,
    room: q3_fs::Room,
}

impl Disk {
    pub(super) fn new(is_own_name: NameTest) -> Self {
        let (open, automatic, room) = Default::default();
        Self { is_own_name, open, automatic, room }
    }

    /// Does one job. A failure goes back through the demo's [`Fault`].
    pub(super) fn run(&mut self, job: Job) {
        match job {
            Job::Create(id, demo, fault) => self.create(id, demo, fault),
            Job::Append(id, data) => self.append(id, &data),
            Job::Close(id) => self.close(id),
        }
        let is_open = |path: &Path| self.open.values().any(|demo| demo.path == path);
        self.automatic.prune(self.is_own_name, is_open);
    }

    fn create(&mut self, id: DemoId, NewDemo { path, folder_limit }: NewDemo, fault: Fault) {
        if let (Some(folder), Some(limit)) = (path.parent(), folder_limit) {
            self.automatic.watch(folder, limit);
        }
        match create_new(&path) {
            Ok((file, path)) => {
                let is_automatic = folder_limit.is_some();
                self.open.insert(id, OpenDemo { file, path, is_automatic, fault });
            }
            Err(cause) => _ = fault.set(format!("cannot create {}: {cause}", path.display())),
        }
    }

    fn append(&mut self, id: DemoId, data: &[u8]) {
        let Some(demo) = self.open.get_mut(&id) else { return };
        if demo.is_automatic {
            self.automatic.note_growth(data.len() as u64);
        }
        let room = self.room.take(demo.path.parent().unwrap_or(&demo.path), data.len() as u64);
        if let Err(cause) = room.and_then(|()| demo.file.write_all(data)) {
            let _ = demo.fault.set(format!("cannot write {}: {cause}", demo.path.display()));
            self.close(id);
        }
    }

    fn close(&mut self, id: DemoId) {
        let Some(OpenDemo { mut file, path, .. }) = self.open.remove(&id) else { return };
        self.automatic.note_closed();
        // Remove a demo that is still empty, or a full disk would collect empty files.
        if file.stream_position().is_ok_and(|length| length == 0) {
            drop(file);
            let _ = fs::remove_file(path);
        }
    }
}

/// Creates `wanted`, or if that exists, the same with `-2`, `-3` and so on before the extension.
fn create_new(wanted: &Path) -> io::Result<(File, PathBuf)> {
    wanted.parent().map_or(Ok(()), fs::create_dir_all)?;
    let [stem, extension] = [wanted.file_stem(), wanted.extension()].map(Option::unwrap_or_default);
    let numbered = (2..=MAX_NAMES_TRIED).map(|number| {
        wanted.with_file_name(format!("{}-{number}.{}", stem.display(), extension.display()))
    });
    for path in std::iter::once(wanted.to_owned()).chain(numbered) {
        match File::create_new(&path) {
            Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => {}
            created => return Ok((created?, path)),
        }
    }
    Err(io::ErrorKind::AlreadyExists.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn start(disk: &mut Disk, id: DemoId, path: &Path, folder_limit: Option<u64>, length: usize) {
        let demo = NewDemo { path: path.into(), folder_limit };
        disk.run(Job::Create(id, demo, Fault::default()));
        disk.run(Job::Append(id, vec![0; length].into()));
    }

    #[test]
    fn a_demo_never_replaces_another() {
        let (folder, mut disk) = (tempfile::tempdir().unwrap(), Disk::new(q3_demos::is_demo_name));
        for id in 1..=2 {
            start(&mut disk, id, &folder.path().join("demos/a.dm_68"), None, id as usize);
        }
        let length = |name| fs::read(folder.path().join(name)).unwrap().len();
        assert_eq!(["demos/a.dm_68", "demos/a-2.dm_68"].map(length), [1, 2]);
    }

    #[test]
    fn a_demo_is_not_pruned_until_it_has_ended() {
        let (folder, mut disk) = (tempfile::tempdir().unwrap(), Disk::new(q3_demos::is_demo_name));
        let path = folder.path().join("20300101-000000_map_00_player.dm_68");
        start(&mut disk, 1, &path, Some(100), 101);
        assert!(path.exists());
        disk.run(Job::Close(1));
        assert!(!path.exists());
    }
}
