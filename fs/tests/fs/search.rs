use std::fs;
use std::io::{Read, Seek, SeekFrom};
use std::sync::Arc;

use q3_base::LIBRARY_NAMES;
use q3_fs::{Error, FileSystem, GameModule, Layout, MAX_OPEN_PAKS};

use crate::{Site, text};

#[test]
fn each_source_wins_over_the_ones_before_it() {
    let site = Site::new();
    let layout = Layout { extra_base_game: "extra".into(), ..site.layout("mod") };
    let mut files = FileSystem::open(layout).unwrap();
    assert!(!files.has_game_data());
    assert_eq!(files.folders_searched().count(), 6);
    for source in [
        "base/baseq3/a.pk3",
        "base/baseq3/b.pk3dir",
        "base/baseq3/Z.PK3",
        "base/baseq3/_.pk3",
        "base/baseq3",
        "home/baseq3/a.pk3",
        "base/extra/a.pk3",
        "base/mod/a.pk3",
        "home/mod",
    ] {
        match source.to_lowercase().ends_with(".pk3") {
            true => site.pak(source, &[("Dir/X", source)]),
            false => site.file(&format!("{source}/dir/x"), source),
        }
        files.rescan();
        assert_eq!(text(&files, "/dir\\x"), source);
        assert!(files.has_game_data());
    }
    assert_eq!(text(&files, "DIR/X").len(), if cfg!(windows) { 8 } else { 14 });
}

#[test]
fn rescans_read_only_what_changed() {
    let site = Site::new();
    for name in ["kept", "changed", "removed"] {
        site.pak(&format!("base/baseq3/{name}.pk3"), &[(name, "old")]);
    }
    let mut files = site.open("");
    let kept = Arc::clone(&files.paks()[1]);
    site.pak("base/baseq3/changed.pk3", &[("changed", "something new")]);
    assert!(files.read("changed").unwrap_err().to_string().contains("changed on disk"));
    fs::remove_file(site.path("base/baseq3/removed.pk3")).unwrap();
    files.rescan();
    assert!(Arc::ptr_eq(&kept, &files.paks()[0]));
    assert_eq!(text(&files, "changed"), "something new");
    assert!(matches!(files.read("removed"), Err(Error::NotFound(_))));
}

#[test]
fn many_paks_share_few_descriptors() {
    let site = Site::new();
    let names: Vec<String> = (0..5 * MAX_OPEN_PAKS).map(|n| n.to_string()).collect();
    names.iter().for_each(|n| site.pak(&format!("base/baseq3/{n}.pk3"), &[(n, n)]));
    let files = site.open("");
    names.iter().chain(&names).for_each(|name| assert_eq!(&text(&files, name), name));
    if cfg!(target_os = "linux") {
        let open = fs::read_dir("/proc/self/fd").unwrap();
        let targets = open.filter_map(|entry| fs::read_link(entry.ok()?.path()).ok());
        assert_eq!(targets.filter(|it| it.starts_with(site.path("base"))).count(), MAX_OPEN_PAKS);
    }
}

#[test]
fn automatic_configs_never_come_from_a_pak() {
    let site = Site::new();
    site.pak("home/baseq3/a.pk3", &[("autoexec.cfg", "pak"), ("qmm2.json", ""), ("b.cfg", "")]);
    site.file("home/baseq3/b.pk3dir/autoexec.cfg", "pk3dir");
    site.file("base/baseq3/autoexec.cfg", "loose");
    site.file("base/baseq3/Cfg/server.cfg", "server");
    let files = site.open("");
    assert_eq!(text(&files, "/AutoExec.cfg"), "loose");
    assert_eq!(text(&files, "cfg/Server.CFG"), "server");
    assert!(!files.exists("qmm2.json"));
    assert!(files.exists("b.cfg") && files.read_loose("b.cfg").is_err());
}

#[test]
fn streams_and_seeks_in_a_deflated_file() {
    let site = Site::new();
    let data: String = (0..40_000).map(|n| n.to_string()).collect();
    site.pak("base/baseq3/a.pk3", &[("big", &data)]);
    let mut reader = site.open("").reader("big").unwrap();
    assert_eq!(reader.len(), data.len() as u64);
    for start in [100_000, 7, data.len(), 150_000] {
        let mut rest = String::new();
        reader.seek(SeekFrom::Start(start as u64)).unwrap();
        reader.read_to_string(&mut rest).unwrap();
        assert!(rest == data[start..]);
    }
}

#[test]
fn finds_the_game() {
    let (site, library) = (Site::new(), LIBRARY_NAMES[0]);
    let found = |allow_native| match site.open("").find_game(allow_native) {
        Ok(GameModule::Native(path)) => fs::read_to_string(path).unwrap(),
        Ok(GameModule::Bytecode { data, .. }) => String::from_utf8(data).unwrap(),
        Err(error) => error.to_string(),
    };
    site.pak("base/baseq3/a.pk3", &[("vm/qagame.qvm", "bytecode"), (library, "packed")]);
    assert_eq!(found(true), "bytecode");
    site.pak("base/baseq3/b.pk3", &[("vm/qagame.qvm", "NTVEsub\0padding")]);
    assert!(found(false).contains("b.pk3 stands for a native game"));
    site.file(&format!("base/baseq3/{library}"), "top");
    assert_eq!(found(false), "top");
    site.file(&format!("base/baseq3/sub/{library}"), "sub");
    assert_eq!([found(false), found(true)], ["sub", "top"]);
    site.file(&format!("base/{library}"), "outside");
    site.pak("base/baseq3/c.pk3", &[("vm/qagame.qvm", "NTVE..\0")]);
    assert_eq!(found(false), "top");
    site.pak("home/baseq3/a.pk3", &[("vm/qagame.qvm", "home")]);
    assert_eq!(found(true), "home");
}

#[test]
fn lists_fit_the_games_buffer() {
    let site = Site::new();
    site.pak("base/baseq3/a.pk3", &[("maps/B.bsp", ""), ("maps/a.bsp", "")]);
    site.pak("base/osp/a.pk3", &[]);
    site.file("base/osp/description.txt", "Tourney");
    let files = site.open("");
    let list = |folder: &str, size| files.list_for_game(folder.as_bytes(), b"bsp", size).bytes;
    assert_eq!(list("maps", 14), b"b.bsp\0a.bsp\0");
    assert_eq!(list("maps", 13), b"b.bsp\0");
    assert_eq!([list("maps", 1), list("maps", 0)], [&b"\0"[..], b""]);
    assert_eq!(list("$modlist", 99), b"osp\0Tourney\0");
}

#[test]
fn a_files_sum_is_right_each_time_and_follows_a_new_pak() {
    let site = Site::new();
    site.pak("base/baseq3/a.pk3", &[("x", "first"), ("y", "other")]);
    let mut files = site.open("");
    let sum = |files: &q3_fs::FileSystem, name: &str, limit: u64| {
        let mut reader = files.reader(name).unwrap();
        let mut summing = q3_fs::Summing::new(&mut reader);
        std::io::copy(&mut std::io::Read::take(&mut summing, limit), &mut std::io::sink()).unwrap();
        summing.finish()
    };
    // A read that is given up must leave nothing behind.
    sum(&files, "x", 2);
    for (name, text) in [("x", "first"), ("y", "other"), ("x", "first")] {
        assert_eq!(sum(&files, name, u64::MAX), q3_fs::block_checksum(text.as_bytes()));
    }
    site.pak("base/baseq3/a.pk3", &[("x", "a second build")]);
    files.rescan();
    assert_eq!(sum(&files, "x", u64::MAX), q3_fs::block_checksum(b"a second build"));
}
