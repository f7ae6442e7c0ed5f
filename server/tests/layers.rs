//! Holds the modules to the order in which `lib.rs` declares them.

use std::fs;
use std::path::{Path, PathBuf};

/// The game's console text goes from a syscall to the commands, and those call the game.
const THE_LOOP: (&str, &str) = ("live", "commands");

fn source_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

/// The modules, lowest first.
fn modules() -> Vec<String> {
    let text = fs::read_to_string(source_folder().join("lib.rs")).unwrap();
    let declared = text.lines().filter_map(|it| it.trim_start_matches("pub ").strip_prefix("mod "));
    declared.map(|rest| rest.trim_end_matches([';', '{', ' ']).to_owned()).collect()
}

fn sources(path: &Path) -> Vec<(PathBuf, String)> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) if path.extension().is_some_and(|it| it == "rs") => {
            vec![(path.into(), fs::read_to_string(path).unwrap())]
        }
        Err(_) => Vec::new(),
    }
}

#[test]
fn a_module_imports_only_those_below_it() {
    let (modules, mut imports) = (modules(), 0);
    for (rank, module) in modules.iter().enumerate() {
        let folder = source_folder().join(module);
        let own = if folder.is_dir() { folder.clone() } else { folder.with_extension("rs") };
        for (path, text) in sources(&own) {
            // `super` would also lead out of a module, from its top file.
            let is_top = path == own || path == folder.join("mod.rs");
            let code = text.split("#[cfg(test)]").next().unwrap();
            assert!(!(is_top && code.contains("super::")), "{} uses super", path.display());
            assert!(!code.contains("super::super"), "{} uses super::super", path.display());

            for rest in code.split("crate::").skip(1) {
                let name =
                    rest.split(|it: char| !it.is_alphanumeric() && it != '_').next().unwrap();
                let is_allowed = modules[..=rank].iter().any(|lower| lower == name)
                    || (module.as_str(), name) == THE_LOOP;
                assert!(is_allowed, "{} imports crate::{name}, which is above it", path.display());
                imports += 1;
            }
        }
    }
    assert!(imports > 100, "only {imports} imports were found");
}

#[test]
fn the_server_is_implemented_in_few_files() {
    let files = sources(&source_folder());
    let count = files.iter().filter(|(_, text)| text.contains("impl Server {")).count();
    assert!((1..=3).contains(&count), "{count} files implement Server");
}
