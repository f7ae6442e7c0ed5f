//! Finds an installed game, and the settings that go with it.
//!
//! Whatever the operator gave narrows the search: `fs_basepath` to one place, `com_basegame` to one
//! game. Among the games that remain the first in [`GAMES`] wins, unless only a later one has the
//! map that the command line asks for. The result is a set of defaults, so it overrides nothing.

mod folders;
mod games;

use std::fs::{self, File};
use std::io::BufReader;
use std::path::{Path, PathBuf};

use q3_base::BString;
use tracing::info;

pub use self::folders::GameFolders;
use self::games::{GAMES, Game};
use crate::request::Request;

/// What was chosen.
#[derive(Debug)]
pub struct Detection {
    /// Settings, and the defaults that suit the game.
    pub defaults: Vec<(String, BString)>,
    /// Every place that was tried.
    pub searched: Vec<PathBuf>,
}

/// A game and the two folders that it is read from.
struct Install<'a> {
    game: Game<'a>,
    base: PathBuf,
    home: PathBuf,
}

/// Chooses a game, and logs the choice.
pub fn detect(request: &Request, machine: &GameFolders) -> Detection {
    let searched =
        request.path("fs_basepath").map_or_else(|| machine.installs.clone(), |base| vec![base]);
    let folder = request.text("com_basegame");
    let games = candidates(request, folder.as_deref());
    let first_place = searched.first().map_or(Path::new("."), PathBuf::as_path);
    let install = |game, base: &Path| {
        let home = home(request, machine, &game).unwrap_or_else(|| base.to_owned());
        Install { game, base: base.to_owned(), home }
    };
    let locate = |game| {
        let base = searched.iter().find(|base| is_installed(&game, base));
        let found = install(game, base.map_or(first_place, PathBuf::as_path));
        (base.is_some() || is_installed(&game, &found.home)).then_some(found)
    };
    let found = choose(games.iter().copied().filter_map(locate).collect(), request.map());
    if let Some(Install { game, base, home }) = &found {
        let place = if is_installed(game, base) { base } else { home };
        info!("Found {} in {}; the home folder is {}", game.title, place.display(), home.display());
    }
    let defaults = found.unwrap_or_else(|| install(games[0], first_place)).defaults();
    Detection { defaults, searched }
}

/// The games that the request allows: at least one.
fn candidates<'a>(request: &Request, base_folder: Option<&'a str>) -> Vec<Game<'a>> {
    let mod_is_chosen = request.setting("fs_game").is_some();
    let with_folder = |folder: &str| -> Vec<Game> {
        let fits = |game: &Game| game.base_folder.eq_ignore_ascii_case(folder);
        // Scripts for ioquake3 set com_basegame too, and expect its protocols and home folder.
        let as_named = |game| Game { home: GAMES[0].home, settings: &[], ..game };
        GAMES.into_iter().filter(fits).map(as_named).collect()
    };
    let mut games = match base_folder {
        Some(folder) => with_folder(folder),
        // Quake3e names the base game with fs_basegame.
        None => with_folder(&request.text("fs_basegame").unwrap_or_default()),
    };
    if games.is_empty() {
        games = base_folder.map_or(GAMES.into(), |folder| vec![Game::standalone(folder)]);
    }
    games.retain(|game| game.expansion.is_none() || !mod_is_chosen);
    games
}

fn home(request: &Request, machine: &GameFolders, game: &Game) -> Option<PathBuf> {
    let name = request.path("com_homepath").unwrap_or_else(|| game.home.into());
    request.path("fs_homepath").or_else(|| Some(machine.user.as_ref()?.join(name)))
}

fn choose(mut found: Vec<Install>, map: Option<String>) -> Option<Install> {
    // Looking for a map opens every pk3, which is only worth it if there is a choice.
    let map = map.filter(|_| found.len() > 1).map(|map| format!("maps/{map}.bsp"));
    let with_map = map.and_then(|map| found.iter().position(|install| install.has_file(&map)));
    (!found.is_empty()).then(|| found.swap_remove(with_map.unwrap_or(0)))
}

/// A known game needs its `pak0.pk3`, since downloads and patches alone cannot be played.
fn is_installed(game: &Game, place: &Path) -> bool {
    let known = GAMES.iter().any(|known| known.base_folder == game.base_folder);
    let marks = |pak: PathBuf| {
        !known || pak.file_stem().is_some_and(|name| name.eq_ignore_ascii_case("pak0"))
    };
    game.folders().all(|folder| paks(&place.join(folder)).any(marks))
}

fn paks(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let files = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    files.filter(|file| file.extension().is_some_and(|end| end.eq_ignore_ascii_case("pk3")))
}

impl Install<'_> {
    fn has_file(&self, name: &str) -> bool {
        let in_pak = |pak: PathBuf| {
            let pak =
                File::open(pak).ok().and_then(|f| zip::ZipArchive::new(BufReader::new(f)).ok());
            pak.is_some_and(|pak| pak.file_names().any(|entry| entry.eq_ignore_ascii_case(name)))
        };
        (self.game.folders())
            .flat_map(|folder| [self.base.join(folder), self.home.join(folder)])
            .any(|folder| folder.join(name).is_file() || paks(&folder).any(in_pak))
    }

    fn defaults(&self) -> Vec<(String, BString)> {
        let paths = [("fs_basepath", &self.base), ("fs_homepath", &self.home)];
        let paths = paths.map(|(name, path)| (name, path.as_os_str().as_encoded_bytes()));
        let folders =
            [("com_basegame", Some(self.game.base_folder)), ("fs_game", self.game.expansion)];
        (folders.into_iter().filter_map(|(name, folder)| Some((name, folder?))))
            .chain(self.game.settings.iter().copied())
            .map(|(name, value)| (name, value.as_bytes()))
            .chain(paths)
            .map(|(name, value)| (name.to_owned(), value.into()))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use q3_base::Words;

    use super::*;

    /// The defaults for a machine with these pk3s, each holding one map, in places `a` and `b`.
    fn chosen(paks: &[(&str, &str)], commands: &[&str]) -> HashMap<String, String> {
        let root = tempfile::tempdir().unwrap();
        let prefix = format!("{}{}", root.path().display(), std::path::MAIN_SEPARATOR);
        for (pak, map) in paks {
            q3_testkit::write_pk3(&root.path().join(pak), &[(&format!("maps/{map}.bsp"), b"x")]);
        }
        let machine = GameFolders {
            installs: vec![root.path().join("a"), root.path().join("b")],
            user: Some(root.path().to_owned()),
        };
        let words =
            |line: &&str| Words::from_words(line.split(' ').map(|w| w.replace('@', &prefix)));
        let request =
            Request { commands: commands.iter().map(words).collect(), ..Request::default() };
        let defaults = detect(&request, &machine).defaults.into_iter();
        defaults.map(|(name, value)| (name, value.to_string().replace(&prefix, ""))).collect()
    }

    const ALL: &[(&str, &str)] = &[
        ("a/baseoa/pak0.pk3", "oa_dm1"),
        ("b/baseq3/PAK0.PK3", "q3dm17"),
        ("b/missionpack/pak0.pk3", "mpteam1"),
    ];

    #[test]
    fn quake3_wins_unless_the_map_is_elsewhere() {
        for commands in [&[][..], &["map q3dm17"], &["map nowhere"]] {
            let quake3 = chosen(ALL, commands);
            assert_eq!([&quake3["com_basegame"], &quake3["fs_basepath"]], ["baseq3", "b"]);
            assert_eq!(quake3["fs_homepath"], GAMES[0].home);
            assert!(!quake3.contains_key("com_legacyprotocol") && !quake3.contains_key("fs_game"));
        }
        let openarena = chosen(ALL, &["map OA_DM1"]);
        assert_eq!([&openarena["fs_basepath"], &openarena["com_legacyprotocol"]], ["a", "71"]);
        assert_eq!(chosen(ALL, &["map mpteam1"])["fs_game"], "missionpack");
    }

    #[test]
    fn given_settings_narrow_the_search() {
        assert_eq!(chosen(ALL, &["set com_basegame baseoa"])["fs_basepath"], "a");
        assert!(!chosen(ALL, &["set com_basegame baseoa"]).contains_key("com_legacyprotocol"));
        assert_eq!(chosen(ALL, &["set fs_basegame baseoa"])["fs_basepath"], "a");
        assert_eq!(chosen(ALL, &["set fs_basepath @a"])["com_basegame"], "baseoa");
        assert_eq!(chosen(ALL, &["set com_homepath .mine"])["fs_homepath"], ".mine");
        assert_eq!(chosen(&[("b/ut/z.pk3", "x")], &["set com_basegame ut"])["fs_basepath"], "b");
    }

    #[test]
    fn data_may_be_in_the_home_folder_alone() {
        let paks = [("h/baseoa/pak0.pk3", "x")];
        assert_eq!(chosen(&paks, &["set fs_homepath @h"])["com_basegame"], "baseoa");
    }

    #[test]
    fn patches_alone_are_not_a_game() {
        let paks = [("a/baseq3/pak8.pk3", "x"), ("b/demoq3/pak0.pk3", "q3dm1")];
        assert_eq!(chosen(&paks, &[])["com_basegame"], "demoq3");
        assert_eq!(chosen(&[], &[])["com_basegame"], "baseq3");
    }
}
