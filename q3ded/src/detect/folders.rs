//! The folders in which games are usually installed.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};

use q3_base::{ByteSlice, Words};

/// What detection needs to know about this machine.
#[derive(Debug, Default)]
pub struct GameFolders {
    /// Folders that may hold a game's folder, the preferred one first.
    pub installs: Vec<PathBuf>,
    /// The folder in which each game has a folder for the user's files.
    pub user: Option<PathBuf>,
}

impl GameFolders {
    /// The folders of this machine and this user.
    pub fn usual() -> Self {
        let beside_binary = env::current_exe().ok().and_then(|exe| Some(exe.parent()?.to_owned()));
        let mut installs: Vec<PathBuf> = env::current_dir().into_iter().collect();
        installs.extend(beside_binary);
        installs.dedup();
        installs.extend(system::installs());
        installs.extend(system::steam_folders().iter().flat_map(|steam| steam_installs(steam)));
        installs.extend(system::data_folder().map(|data| data.join("q3ded").join("openarena")));
        Self { installs, user: system::user_folder() }
    }
}

/// Where Quake III would be in each library of the Steam that is installed in `steam`.
fn steam_installs(steam: &Path) -> Vec<PathBuf> {
    let list = fs::read(steam.join("steamapps/libraryfolders.vdf")).unwrap_or_default();
    let others = list.lines().map(Words::parse).filter(|words| words.is("path"));
    let others = others.map(|words| words.get(1).replace(r"\\", r"\").to_path_lossy().into_owned());
    std::iter::once(steam.to_owned())
        .chain(others.filter(|library| library != steam))
        .map(|library| library.join("steamapps").join("common").join("Quake 3 Arena"))
        .collect()
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

#[cfg(unix)]
mod system {
    use super::{PathBuf, env, variable};

    const SYSTEM_WIDE: [&str; 10] = [
        "/usr/local/games/quake3",
        "/usr/share/games/quake3",
        "/usr/lib/quake3/base",
        "/usr/share/quake3",
        "/opt/quake3",
        // Debian's native game module is here, and not beside the data in /usr/share.
        "/usr/lib/openarena-server",
        "/usr/lib/openarena",
        "/usr/share/games/openarena",
        "/usr/share/openarena",
        "/opt/openarena",
    ];

    pub fn user_folder() -> Option<PathBuf> {
        env::home_dir()
    }

    pub fn data_folder() -> Option<PathBuf> {
        variable("XDG_DATA_HOME").or_else(|| Some(user_folder()?.join(".local/share")))
    }

    pub fn installs() -> Vec<PathBuf> {
        let gog = user_folder().map(|home| home.join("GOG Games/Quake III"));
        let ioquake3 = data_folder().map(|data| data.join("Quake3"));
        SYSTEM_WIDE.iter().map(PathBuf::from).chain(gog).chain(ioquake3).collect()
    }

    pub fn steam_folders() -> Vec<PathBuf> {
        let folders = [".steam/steam", ".var/app/com.valvesoftware.Steam/.local/share/Steam"];
        user_folder().iter().flat_map(|home| folders.map(|folder| home.join(folder))).collect()
    }
}

#[cfg(windows)]
mod system {
    use windows_registry::{CURRENT_USER, Key, LOCAL_MACHINE};

    use super::{PathBuf, variable};

    /// Keys of the registry, each with the name of its value that holds a folder.
    const GOG: [&str; 2] = [r"SOFTWARE\WOW6432Node\GOG.com\Games\1441704920", "PATH"];
    const USERS_STEAM: [&str; 2] = [r"Software\Valve\Steam", "SteamPath"];
    /// Finds Steam for a service too, whose own account has no Steam key.
    const MACHINES_STEAM: [&str; 2] = [r"SOFTWARE\WOW6432Node\Valve\Steam", "InstallPath"];

    pub fn user_folder() -> Option<PathBuf> {
        variable("APPDATA")
    }

    pub fn data_folder() -> Option<PathBuf> {
        variable("LOCALAPPDATA")
    }

    pub fn installs() -> Vec<PathBuf> {
        // Windows shows a 32-bit program the same two folders under other names.
        let variables = match cfg!(target_pointer_width = "32") {
            true => ["ProgramFiles", "ProgramW6432"],
            false => ["ProgramFiles(x86)", "ProgramFiles"],
        };
        let programs = variables.into_iter().filter_map(variable);
        let names = ["Quake III Arena", "ioquake3", "OpenArena"];
        let installed = programs.flat_map(|programs| names.map(|name| programs.join(name)));
        registered(LOCAL_MACHINE, GOG).into_iter().chain(installed).collect()
    }

    pub fn steam_folders() -> Vec<PathBuf> {
        steam_folder(CURRENT_USER, LOCAL_MACHINE).into_iter().collect()
    }

    fn steam_folder(user: &Key, machine: &Key) -> Option<PathBuf> {
        registered(user, USERS_STEAM).or_else(|| registered(machine, MACHINES_STEAM))
    }

    fn registered(root: &Key, [key, value]: [&str; 2]) -> Option<PathBuf> {
        root.open(key).and_then(|key| key.get_string(value)).ok().map(PathBuf::from)
    }

    #[test]
    fn steam_is_found_in_the_registry() {
        // A key of the test's own stands in for both roots, so a real Steam's are left alone.
        let name = format!(r"Software\q3ded-test-{}", std::process::id());
        let root = CURRENT_USER.create(&name).unwrap();
        let register = |[key, value]: [&str; 2], folder| {
            root.create(key).unwrap().set_string(value, folder).unwrap();
            steam_folder(&root, &root)
        };
        let found = [
            steam_folder(&root, &root),
            register(MACHINES_STEAM, r"C:\Steam"),
            register(USERS_STEAM, "d:/j\u{e9}ux/steam"),
        ];
        CURRENT_USER.remove_tree(name).unwrap();
        assert_eq!(found, [None, Some(r"C:\Steam".into()), Some("D:\\j\u{e9}ux\\steam".into())]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steam_lists_its_libraries() {
        let steam = tempfile::tempdir().unwrap();
        fs::create_dir(steam.path().join("steamapps")).unwrap();
        let list =
            "\"libraryfolders\"\n{\n\t\"1\"\n\t{\n\t\t\"path\"\t\t\"D:\\\\My Games\"\n\t}\n}\n";
        fs::write(steam.path().join("steamapps/libraryfolders.vdf"), list).unwrap();
        let expected = [steam.path(), Path::new(r"D:\My Games")]
            .map(|library| library.join("steamapps/common/Quake 3 Arena"));
        assert_eq!(steam_installs(steam.path()), expected);
    }
}
