//! The games that can be recognised, and how each differs from Quake III Arena.

/// A game, known by the folder that holds its `pak0.pk3`.
#[derive(Clone, Copy, Debug)]
pub struct Game<'a> {
    /// The name for the log.
    pub title: &'a str,
    /// The value of `com_basegame`.
    pub base_folder: &'a str,
    /// The value of `fs_game`, for an expansion.
    pub expansion: Option<&'a str>,
    /// Where its own client keeps the user's files: in the home folder on Unix, and in the
    /// application data folder on Windows.
    pub home: &'a str,
    /// Other settings that its clients and masters expect.
    pub settings: &'a [(&'a str, &'a str)],
}

impl<'a> Game<'a> {
    /// A game of which only the folder is known.
    pub fn standalone(folder: &'a str) -> Self {
        Self { title: folder, base_folder: folder, ..QUAKE3 }
    }

    /// The folders that hold its data.
    pub fn folders(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        std::iter::once(self.base_folder).chain(self.expansion)
    }
}

const QUAKE3: Game = Game {
    title: "Quake III Arena",
    base_folder: "baseq3",
    expansion: None,
    home: if cfg!(windows) { "Quake3" } else { ".q3a" },
    settings: &[],
};

/// Every game, the preferred one first.
pub const GAMES: [Game; 4] = [
    QUAKE3,
    Game { title: "Quake III: Team Arena", expansion: Some("missionpack"), ..QUAKE3 },
    Game {
        title: "OpenArena",
        base_folder: "baseoa",
        expansion: None,
        home: if cfg!(windows) { "OpenArena" } else { ".openarena" },
        // OpenArena gives the number 71 to protocol 68's format, and keeps Quake III's game name.
        settings: &[
            ("com_legacyprotocol", "71"),
            ("com_protocol", "71"),
            ("sv_master1", "dpmaster.deathmask.net"),
        ],
    },
    Game { title: "the Quake III Arena demo", base_folder: "demoq3", ..QUAKE3 },
];
