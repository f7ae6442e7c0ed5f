//! `sv_antiWallhack`: a sample of the oracle's matches, and who is sent whom in staged scenes.

use q3_abi::{ClientNum, UserCommand};
use q3_client::Playback;
use q3_sight::{AntiWallhack, Margins};
use q3_tests::{Arena, PlayerId, Setup, Testimony, Witness, millis, seconds};

const MAP: &str = "oa_shine";
const HERE: &str = "896 256 -352";
/// From there, the map's own visibility sends these places. Walls hide the first two.
const NEAR: &str = "1848 -128 96";
const FAR: &str = "-432 -1088 -160";
const IN_VIEW: &str = "800 256 -352";

const FIRE: UserCommand = UserCommand {
    server_time: 0,
    angles: [16_000, 0, 0],
    buttons: 1,
    weapon: 2,
    forward: 0,
    right: 0,
    up: 0,
};

#[test]
fn honest_players_miss_nothing_and_most_hidden_enemies_are_withheld() {
    let sample = [("oa_dm4", 0), ("aggressor", 50), ("am_galmevish", 50), ("oacmpdm9", 150)];
    let watch = |(map, ping)| {
        Witness::on(map).watch(Setup::qvm(), Margins::Full, millis(ping), seconds(30))
    };
    let all: Testimony = sample.map(watch).into_iter().sum();
    assert_eq!((&all.missing[..], &all.lost[..]), (&[][..], &[][..]));
    assert!(
        all.frames > 25_000 && all.sounds > 10_000,
        "{} frames, {} sounds",
        all.frames,
        all.sounds
    );
    assert!(all.withheld * 2 > all.hidden - all.humming, "{} of {}", all.withheld, all.hidden);
}

#[test]
fn honest_players_miss_nothing_in_a_crowd() {
    let mut witness = Witness::on("am_galmevish");
    witness.bots = 16;
    let all = witness.watch(Setup::qvm(), Margins::Full, millis(50), seconds(10));
    assert_eq!((&all.missing[..], &all.lost[..]), (&[][..], &[][..]));
    assert!(all.withheld * 10 > all.hidden, "{} of {}", all.withheld, all.hidden);
}

#[test]
fn the_oracle_sees_enemies_go_missing_when_there_are_no_margins() {
    let testimony =
        Witness::on("oa_dm4").watch(Setup::qvm(), Margins::Zero, millis(150), seconds(30));
    assert!(testimony.missing.len() > 10, "{:?}", testimony.missing);
}

/// A viewer who stands at [`HERE`], and another player.
struct Scene {
    arena: Arena,
    viewer: PlayerId,
    other: PlayerId,
}

impl Scene {
    fn new(setup: Setup, place: &str) -> Self {
        let setup =
            setup.feature(AntiWallhack::repeatable(Margins::Full)).set("sv_floodProtect", 0);
        let mut arena = setup.set("sv_antiWallhack", 1).command(&format!("devmap {MAP}")).start();
        let [viewer, other] = ["Viewer", "Other"].map(|name| arena.join(arena.config(name)));
        let mut scene = Self { arena, viewer, other };
        scene.command(viewer, &format!("setviewpos {HERE} 0"));
        scene.command(other, &format!("setviewpos {place} 0"));
        scene
    }

    fn command(&mut self, player: PlayerId, line: &str) {
        self.arena[player].command(line).unwrap();
        self.arena.run_for(seconds(2));
    }

    fn is_sent(&self) -> bool {
        let other = self.arena[self.other].view().slot().unwrap();
        self.arena[self.viewer].snapshot().unwrap().entity(other).is_some()
    }

    /// Whether any of the next second's snapshots has an entity within 64 units of the other player.
    fn is_given_away(&mut self) -> bool {
        let frames = (0..20).map(|_| {
            self.arena.run_for(millis(50));
            let place = self.arena[self.other].snapshot().unwrap().player.origin;
            let entities = &self.arena[self.viewer].snapshot().unwrap().entities;
            entities.iter().any(|it| {
                (it.position.base - place).length() < 64.0
                    && (it.kind == 1 || it.flags & 0x10 != 0 || it.kind & 0xff == 13 + 42)
            })
        });
        frames.fold(false, |any, one| any | one)
    }
}

#[test]
fn the_setting_takes_effect_at_once_and_the_metric_counts() {
    let mut scene = Scene::new(Setup::qvm(), FAR);
    let count = |scene: &Scene| scene.arena.server.metrics().withheld_players;
    let before = count(&scene);
    scene.arena.run_for(seconds(1));
    assert_eq!((scene.is_sent(), count(&scene) - before), (false, 40));

    scene.arena.console("sv_antiWallhack 0");
    let before = count(&scene);
    scene.arena.run_for(millis(100));
    assert_eq!((scene.is_sent(), count(&scene)), (true, before));

    scene.arena.console("sv_antiWallhack 1");
    scene.arena.run_for(millis(200));
    assert!(!scene.is_sent());
    scene.command(scene.other, &format!("setviewpos {IN_VIEW} 0"));
    assert!(scene.is_sent());
}

#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn it_works_with_openarenas_game_and_after_the_map_is_loaded_again() {
    let mut scene = Scene::new(Setup::native(), FAR);
    assert!(!scene.is_sent());
    scene.arena.console(&format!("devmap {MAP}"));
    scene.arena.run_for(seconds(2));
    scene.command(scene.viewer, &format!("setviewpos {HERE} 0"));
    scene.command(scene.other, &format!("setviewpos {FAR} 0"));
    assert!(!scene.is_sent());
    assert_eq!(scene.arena.log.count("Anti-wallhack is ready"), 1);
}

#[test]
fn a_noise_is_sent_within_earshot_and_not_beyond() {
    for (place, is_heard) in [(NEAR, true), (FAR, false)] {
        let mut scene = Scene::new(Setup::qvm(), place);
        assert!(!scene.is_given_away(), "{place}");
        scene.arena[scene.other].controls().input = UserCommand { up: 127, ..FIRE };
        assert_eq!(scene.is_given_away(), is_heard, "{place}");

        scene.arena[scene.other].controls().input = UserCommand { weapon: 7, ..<_>::default() };
        scene.command(scene.other, "give weapons");
        assert_eq!(scene.is_sent(), is_heard, "the railgun's hum at {place}");
    }
}

#[test]
fn a_teleport_out_of_earshot_gives_nobody_away() {
    for is_on in [true, false] {
        let mut scene = Scene::new(Setup::qvm(), FAR);
        scene.arena.console(&format!("sv_antiWallhack {}", u8::from(is_on)));
        scene.arena[scene.other].command(format!("setviewpos {FAR} 0")).unwrap();
        assert_eq!(scene.is_given_away(), !is_on);
    }
}

#[test]
fn team_mates_and_spectators_are_sent_everyone() {
    let mut scene = Scene::new(Setup::qvm().set("g_gametype", 3), FAR);
    for (own, others, is_sent) in
        [("red", "blue", false), ("blue", "blue", true), ("spectator", "blue", true)]
    {
        for (player, team, place) in [(scene.viewer, own, HERE), (scene.other, others, FAR)] {
            scene.command(player, &format!("team {team}"));
            scene.command(player, &format!("setviewpos {place} 0"));
        }
        assert_eq!(scene.is_sent(), is_sent, "{own}");
    }
}

#[test]
fn few_snapshots_do_not_turn_it_off() {
    let mut scene = Scene::new(Setup::qvm(), FAR);
    scene.arena[scene.viewer].set_userinfo("snaps", "10").unwrap();
    scene.arena.run_for(seconds(2));
    assert!(!scene.is_sent());
}

#[test]
fn a_players_demo_has_everyone() {
    let mut scene = Scene::new(Setup::qvm(), FAR);
    scene.arena.console("record 0");
    scene.arena.run_for(seconds(1));
    scene.arena.console("stoprecord 0");
    let demo = scene.arena.setup.shelf.demos.borrow()[0].1.clone();
    let mut playback = Playback::new(&demo);
    playback.finish().unwrap();
    assert!(playback.view().snapshot().unwrap().entity(ClientNum::new(1).unwrap()).is_some());
    assert!(!scene.is_sent());
}

/// Whether the other player is sent, when every wall of the map is drawn with this shader.
fn is_sent_through(shader: &str) -> bool {
    let bsp = q3_testkit::OpenArena::open().read(&format!("maps/{MAP}.bsp")).unwrap();
    let [offset, size] =
        [16, 20].map(|at| u32::from_le_bytes(bsp[at..at + 4].try_into().unwrap()) as usize);
    let names =
        bsp[offset..][..size].chunks(72).map(|it| it.split(|&byte| byte == 0).next().unwrap());
    let script: String =
        names.map(|name| format!("{}\r\n{shader}\r\n", str::from_utf8(name).unwrap())).collect();
    Scene::new(Setup::qvm().pk3("walls.pk3", &[("scripts/walls.shader", script.as_bytes())]), FAR)
        .is_sent()
}

#[test]
fn solid_brushes_hide_nobody_unless_they_are_drawn_opaque() {
    assert!(!is_sent_through("{ { map wall.tga } }"));
    assert!(is_sent_through("{ { map glass.tga blendFunc add } }"));
    assert!(is_sent_through("{ { map grate.tga alphaFunc GE128 depthWrite } }"));
}
