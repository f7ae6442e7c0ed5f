use std::fs;

use q3_fs::{
    Error, FileSystem, GameFiles, Handle, HomeFolder, MAX_HANDLES, OpenMode, Origin, Warning,
};

use crate::{Site, text};

#[test]
fn dangerous_names_cannot_be_written() {
    let site = Site::new();
    let files = site.open("mod");
    let names = "|.|../x|a\\..\\..\\x|/x|\\\\host\\x|C:x|x:stream|x.dll::$DATA|NUL|d/con.txt|Com1 .log|\
        LPT\u{b9}|x.so.|x.dll |x.SO|x.so.1.2|x.so/|x.Dll|x.dylib|vm/a.QVM|z.pk3|z.pk3dir/x|QMM2.json|\
        qmm2~1.jso|a\nb|q3key|./autoexec.cfg|Q3config_server.cfg";
    for name in names.split('|') {
        for mode in [OpenMode::Write, OpenMode::Append] {
            let result = GameFiles::default().open(&files, name, mode);
            assert!(matches!(result, Err(Error::Refused { .. })), "{name}: {result:?}");
        }
    }
    assert!(files.home().write_atomic(HomeFolder::Game, "qagame.so", b"").is_err());
    assert!(files.list_matching("").is_empty());
    for name in ["logs\\games.log", "console.1", "x.so.txt", "com10.txt", "long~name~1.dat"] {
        GameFiles::default().open(&files, name, OpenMode::Write).unwrap();
    }
    for game in ["..", "a/b", "C:", "z.pk3dir"] {
        assert!(matches!(FileSystem::open(site.layout(game)), Err(Error::BadGameFolder(_))));
    }
}

#[test]
fn secrets_cannot_be_read() {
    let site = Site::new();
    for name in ["home/secret", "home/mod/q3key", "home/mod/q3config_server.cfg"] {
        site.file(name, "x");
    }
    let files = site.open("mod");
    let absolute = format!("/{}", site.path("home/secret").display());
    for name in ["../secret", &absolute, "q3key", "/./q3config_server.cfg"] {
        assert!(GameFiles::default().open(&files, name, OpenMode::Read).is_err(), "{name}");
        assert_eq!(GameFiles::probe(&files, name), 0);
    }
    assert!(files.list("..", "").is_empty());
    assert_eq!(text(&files, "q3config_server.cfg"), "x");
}

/// Windows takes each of these for a file that a mod must not see, or for a device.
#[test]
fn other_spellings_of_windows_reach_nothing() {
    let site = Site::new();
    for name in ["home/secret", "home/mod/q3config_server.cfg"] {
        site.file(name, "x");
    }
    let (files, home) = (site.open("mod"), site.path("home").display().to_string());
    let spellings = [
        "q3config_server.cfg.",
        "q3config_server.cfg ",
        "Q3CONFIG_SERVER.CFG. .",
        r".\q3config_server.cfg",
        r"..\secret",
        &format!(r"{home}\secret"),
        &format!(r"\\?\{home}\secret"),
    ];
    for name in spellings {
        let is_reached = fs::read(site.path("home").join("mod").join(name)).is_ok();
        assert_eq!(is_reached, cfg!(windows), "{name}");
    }
    let special = ["q3config_server.cfg::$DATA", "Q3CONF~1.CFG", "C:secret", "NUL", "d/CONIN$"];
    for name in spellings.into_iter().chain(special) {
        for mode in [OpenMode::Read, OpenMode::Append] {
            assert!(GameFiles::default().open(&files, name, mode).is_err(), "{name}");
        }
    }
    for folder in [&home, "C:", r"C:\", r"..\", r"\\?\C:\", ".. "] {
        assert_eq!(files.list(folder, ""), [""; 0], "{folder}");
    }
}

#[test]
fn logs_reach_the_disk_when_promised() {
    let (site, mut game) = (Site::new(), GameFiles::default());
    let files = site.open("mod");
    let on_disk = || fs::read_to_string(site.path("home/mod/games.log")).unwrap();
    let log = game.open(&files, "games.log", OpenMode::Append).unwrap().handle;
    game.write(log, b"a\r\n").unwrap();
    assert_eq!(on_disk(), "");
    game.flush().unwrap();
    assert_eq!(on_disk(), "a\r\n");
    let log = game.open(&files, "games.log", OpenMode::AppendSync).unwrap().handle;
    game.write(log, b"b").unwrap();
    assert_eq!(on_disk(), "a\r\nb");
}

#[test]
fn handles_are_bounded_and_checked() {
    let (site, mut game) = (Site::new(), GameFiles::default());
    site.pak("base/baseq3/a.pk3", &[("x", "0123")]);
    let files = site.open("");
    for _ in 0..MAX_HANDLES {
        assert_eq!(game.open(&files, "x", OpenMode::Read).unwrap().length, 4);
    }
    assert!(matches!(game.open(&files, "x", OpenMode::Read), Err(Error::TooManyHandles(_))));
    assert!(matches!(game.write(Handle(1), b"x"), Err(Error::WrongMode { .. })));
    let mut out = [0; 4];
    assert_eq!(game.seek(Handle(1), -1, Origin::End).unwrap(), -1);
    assert_eq!((game.read(Handle(1), &mut out).unwrap(), out[0]), (1, b'3'));
    game.close(Handle(5)).unwrap();
    for bad in [0, -1, 5, 64, i32::MIN] {
        assert!(matches!(game.close(Handle(bad)), Err(Error::BadHandle(_))));
    }
    assert_eq!(game.open(&files, "x", OpenMode::Read).unwrap().handle, Handle(5));
    game.close_all().unwrap();
    assert_eq!(game.iter().count(), 0);
}

#[test]
fn atomic_writes_replace_files() {
    let site = Site::new();
    let home = site.open("").home().clone();
    for data in [&b"a long first"[..], b"second"] {
        home.write_atomic(HomeFolder::Root, "host.cfg", data).unwrap();
        assert_eq!(home.read(HomeFolder::Root, "host.cfg").unwrap(), data);
    }
    assert!(site.path("home/host.cfg").is_file());
}

#[test]
fn an_unwritable_home_is_reported_once_and_reading_goes_on() {
    let site = Site::new();
    site.file("home", "a file in the way, which stops even root");
    site.pak("base/baseq3/a.pk3", &[("x", "x")]);
    let mut files = site.open("");
    files.rescan();
    assert!(matches!(files.take_warnings()[..], [Warning::UnwritableHome { .. }]));
    assert!(matches!(files.home().append(HomeFolder::Game, "log"), Err(Error::UnwritableHome(_))));
    assert_eq!(text(&files, "x"), "x");
}
