//! A pk3 in the game's folder. An input is the file.

use std::fs;
use std::io::{Seek, SeekFrom};

use q3_fs::{FileSystem, Layout};

pub fn seeds() -> Vec<Vec<u8>> {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let text = b"the quick brown fox ".repeat(20);
    let contents: [&[(&str, &[u8])]; 2] = [
        &[("maps/a.bsp", &text), ("B\\c.cfg", b"d"), ("empty/", b"")],
        &[("vm/qagame.qvm", b"NTVEfolder\0"), ("vm/cgame.qvm", b"c"), ("vm/ui.qvm", b"u")],
    ];
    let pack = |files| {
        q3_testkit::write_pk3(&folder.path().join("seed"), files);
        fs::read(folder.path().join("seed")).expect("the file just written")
    };
    contents.map(pack).into()
}

pub fn run(input: &[u8]) -> bool {
    let base = tempfile::tempdir().expect("a temporary folder");
    fs::create_dir(base.path().join("game")).expect("a writable folder");
    fs::write(base.path().join("game/a.pk3"), input).expect("room on the disk");
    let base_paths = vec![base.path().into()];
    let layout = Layout { base_paths, base_game: "game".into(), ..Layout::default() };
    let mut files = FileSystem::open(layout).expect("a valid layout");
    let is_named = files.take_warnings().iter().any(|it| it.to_string().contains("a.pk3"));
    assert!(is_named || files.paks().len() == 1, "the pk3 was skipped in silence");

    let mut was_read = false;
    for name in files.list_matching("*").iter().filter(|name| *name != "a.pk3").take(16) {
        let (Ok(whole), Ok(mut reader)) = (files.read(name), files.reader(name)) else { continue };
        assert_eq!(whole.len() as u64, reader.len());
        for start in [whole.len() / 2, 0] {
            let mut rest = vec![0; whole.len() - start];
            reader.seek(SeekFrom::Start(start as u64)).expect("a place inside the file");
            reader.fill(&mut rest).expect("a file that has been read before");
            assert_eq!(rest, whole[start..]);
        }
        was_read = true;
    }
    assert!(files.list_for_game(b"maps", b".bsp", 20).bytes.len() <= 20);
    let _ = (files.find_game(true), files.pure_rules(1).obstacle(), files.downloads());
    was_read
}
