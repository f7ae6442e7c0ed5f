//! Comparisons with Debian's ioq3ded, run with its network off.
#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

use std::process::{Command, Stdio};

use q3_base::{BString, ByteSlice};
use q3_fs::{FileSystem, Layout, block_checksum};
use q3_testkit::{BASEOA, IOQ3DED, OPENARENA, OpenArena};

use crate::{Site, text};

/// What ioq3ded prints for each command once `oa_dm1` is loaded.
fn ask_ioq3ded(site: &Site, commands: &[String]) -> Vec<String> {
    let script: String = commands.iter().map(|it| format!("echo NEXT\n{it}\n")).collect();
    site.file("home/mod/ask.cfg", format!("map oa_dm1\n{script}echo NEXT\nquit\n"));
    let output = Command::new("timeout")
        .args(["60", IOQ3DED, "+set", "fs_homepath"])
        .arg(site.path("home"))
        .args(["+set", "fs_basepath", OPENARENA, "+set", "com_basegame", BASEOA])
        .args("+set fs_game mod +set dedicated 1 +set net_enabled 0".split(' '))
        .args("+set bot_enable 0 +exec ask.cfg".split(' '))
        .env("HOME", site.path("home"))
        .stdin(Stdio::null())
        .output()
        .unwrap();
    let log = String::from_utf8_lossy(&output.stderr);
    let answers: Vec<String> = log.split("NEXT\n").skip(1).map(str::to_owned).collect();
    assert_eq!(answers.len(), commands.len() + 1, "{log}");
    answers
}

fn lines(names: Vec<BString>) -> String {
    names.iter().map(|name| format!("{name}\n")).collect()
}

#[test]
fn order_checksums_and_listings_are_ioq3deds() {
    let site = Site::new();
    for name in ["a", "a-b", "B", "_", "a0"] {
        site.pak(&format!("home/mod/{name}.pk3"), &[("maps/x.txt", name), ("empty", "")]);
    }
    site.pak("home/mod/hollow.pk3", &[("empty", "")]);
    site.pak("home/mod/twice.pk3", &[("same1", "first"), ("same2", "second")]);
    // No zip writer makes duplicate names on request.
    let distinct = std::fs::read(site.path("home/mod/twice.pk3")).unwrap();
    site.file("home/mod/twice.pk3", distinct.replace("same2", "same1"));
    site.file("home/mod/a1.pk3dir/maps/y.bsp", "");
    let layout = Layout {
        base_paths: vec![OPENARENA.into()],
        base_game: BASEOA.into(),
        ..site.layout("mod")
    };
    let files = FileSystem::open(layout).unwrap();
    assert_eq!(text(&files, "same1"), "second");
    let map = files.read("maps/oa_dm1.bsp").unwrap();
    assert!(Some(&map) == OpenArena::open().read("maps/oa_dm1.bsp").as_ref());
    files.read("sprees.dat").unwrap(); // As the game does when it starts.
    files.reference_client_modules();

    let path: String = files.sources().iter().map(|source| format!("{source}\n")).collect();
    let mut cases = vec![("path".to_owned(), format!("search path:\n{path}\n"))];
    let (loaded, referenced) = (files.loaded_paks(), files.referenced_paks());
    for (cvar, value) in [
        ("sv_paks", loaded.checksums()),
        ("sv_pakNames", loaded.names()),
        ("sv_referencedPaks", referenced.checksums()),
        ("sv_referencedPakNames", referenced.names()),
        ("sv_mapChecksum", block_checksum(&map).to_string().into()),
    ] {
        cases.push((cvar.into(), format!("is:\"{value}^7\"")));
    }
    for query in ["maps .bsp", "MAPS/ aas", "map .bsp", "botfiles .c", "models/players /", "no x"] {
        let (folder, extension) = query.split_once(' ').unwrap();
        let listed = lines(files.list(folder, extension));
        cases.push((format!("dir {query}"), format!("---\n{listed}END")));
    }
    for pattern in ["*.bsp", "maps/oa_dm?.a"] {
        let names = files.list_matching(pattern);
        let listed = format!("---\n{}{} files", lines(names.clone()), names.len());
        cases.push((format!("fdir {pattern}"), listed));
    }
    let (commands, expected): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
    for (theirs, ours) in ask_ioq3ded(&site, &commands).into_iter().zip(expected) {
        assert!(format!("{theirs}END").contains(&ours), "ioq3ded:\n{theirs}\nours:\n{ours}");
    }
}
