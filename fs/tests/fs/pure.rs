use q3_fs::{DownloadRefusal, PureRefusal, Purity};

use crate::Site;

fn site() -> Site {
    let site = Site::new();
    site.pak("base/baseq3/pak0.pk3", &[("vm/cgame.qvm", "c"), ("vm/ui.qvm", "u")]);
    site.pak("base/baseq3/my map.pk3", &[("maps/a.bsp", "a"), ("scripts/a.arena", "b")]);
    site
}

#[test]
fn references_decide_the_downloads() {
    let site = site();
    site.pak("base/missionpack/pak3.pk3", &[("x", "x")]);
    site.pak("base/missionpack/music.pk3", &[("y", "y")]);
    let mut files = site.open("missionpack");
    files.set_excluded("other MissionPack/music.pk3");
    files.read("scripts/a.arena").unwrap();
    files.peek("maps/a.bsp").unwrap();
    assert_eq!(files.referenced_paks().names(), "missionpack/pak3");
    files.read("maps/a.bsp").unwrap();
    files.reference_client_modules();
    assert_eq!(files.referenced_paks().names(), "missionpack/pak3 baseq3/pak0 baseq3/my_map");

    let downloads = files.downloads();
    assert_eq!(downloads.iter().count(), 1);
    let download = downloads.find("baseq3/My_Map.pk3").unwrap();
    assert_eq!(download.path, site.path("base/baseq3/my map.pk3"));
    assert_eq!(download.size, download.path.metadata().unwrap().len());
    for (name, refusal) in [
        ("baseq3/PAK0.pk3", DownloadRefusal::IdPak),
        ("missionpack/pak3.pk3", DownloadRefusal::TeamArenaPak),
        ("missionpack/music.pk3", DownloadRefusal::NotReferenced),
        ("baseq3/../baseq3/my_map.pk3", DownloadRefusal::NotReferenced),
        ("baseq3/q3config_server.cfg", DownloadRefusal::NotReferenced),
    ] {
        assert_eq!(downloads.find(name), Err(refusal));
    }
    files.clear_references();
    assert_eq!(files.referenced_paks().names(), "missionpack/pak3");
}

#[test]
fn verifies_cp() {
    const FEED: i32 = -12345;
    let files = site().open("");
    let rules = files.pure_rules(FEED);
    let [code, map] = [0, 1].map(|rank| files.paks()[rank].pure_checksum(FEED));
    let verify = |line: &str| rules.verify(line.split(' ').skip(1), 10);
    let seal = FEED ^ code ^ map ^ 2;
    assert_eq!(verify(&rules.client_command(10).unwrap()), Ok(Purity::Pure));
    for (rest, verdict) in [
        (format!("{code} @ {code} {map} {seal}"), Ok(Purity::Pure)),
        (format!("{map} @ {code} {map} {seal}"), Err(PureRefusal::WrongModule("vm/ui.qvm"))),
        (format!("{code} @ {map} {map} {seal}"), Err(PureRefusal::Duplicate)),
        (format!("{code} @ {code} 7 {seal}"), Err(PureRefusal::ForeignPak)),
        (format!("{code} @ {code} {seal}"), Err(PureRefusal::WrongSeal)),
        (format!("{code} {code} {seal}"), Err(PureRefusal::Malformed)),
        (format!("{code} @"), Err(PureRefusal::Malformed)),
    ] {
        assert_eq!(verify(&format!("cp 11 {code} {rest}")), verdict);
    }
    assert_eq!(verify("cp 9 junk"), Ok(Purity::Outdated));
    assert_eq!(verify("cp"), Err(PureRefusal::Malformed));
    let bare = Site::new().open("").pure_rules(FEED);
    assert_eq!(bare.obstacle(), Some(PureRefusal::ServerLacks("vm/cgame.qvm")));
}
