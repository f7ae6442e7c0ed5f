//! What `--check` remembers of the configs that it runs.

use std::collections::HashSet;

use q3_base::{BString, ByteSlice};
use q3_cvar::{Author, Origin};

use crate::game::Vocabulary;

/// A value that a config gave to a cvar.
pub struct Definition {
    pub name: BString,
    pub text: BString,
    pub author: Author,
    pub origin: Origin,
    pub looks_like_script: bool,
}

/// Something that a command would have done.
#[derive(PartialEq, Eq)]
pub enum Deed {
    /// Run the cvar of this name.
    Call(BString),
    /// Load a map, which resets `nextmap`.
    LoadMap,
    /// Give `nextmap` a value.
    SetNextmap,
}

/// What a check has seen. Names are in lower case.
#[derive(Default)]
pub struct Check {
    pub configs: HashSet<Vec<u8>>,
    pub maps: HashSet<Vec<u8>>,
    /// The values that have not been run as scripts.
    pub definitions: Vec<Definition>,
    /// The script that is being run. There is none while the command line is.
    pub script: Option<BString>,
    /// Each deed in order, with the script that it is in and its place.
    pub deeds: Vec<(Deed, Option<BString>, Origin)>,
    /// The words in the game's code.
    pub vocabulary: Vocabulary,
    run_texts: HashSet<BString>,
}

impl Check {
    /// Notes a deed of the script that is being run.
    pub fn note(&mut self, deed: Deed, origin: &Origin) {
        self.deeds.push((deed, self.script.clone(), origin.clone()));
    }

    /// The names that are passed to `vstr`, and where.
    pub fn calls(&self) -> impl Iterator<Item = (&BString, &Origin)> {
        self.deeds.iter().filter_map(|(deed, _, origin)| match deed {
            Deed::Call(name) => Some((name, origin)),
            _ => None,
        })
    }

    /// Whether a game could be running when the present command does.
    pub fn may_have_game(&self) -> bool {
        self.script.is_some() || !self.maps.is_empty() || self.calls().next().is_some()
    }

    /// Takes the values that have turned out to be scripts, and have not been run.
    pub fn take_scripts(&mut self) -> Vec<Definition> {
        let called: HashSet<_> = self.calls().map(|(name, _)| name.to_ascii_lowercase()).collect();
        let is_script = |it: &mut Definition| {
            it.looks_like_script || it.name == "nextmap" || called.contains(it.name.as_bytes())
        };
        let found = self.definitions.extract_if(.., is_script);
        found.filter(|script| self.run_texts.insert(script.text.clone())).collect()
    }

    /// The first step of a rotation, if the configs define one and start none.
    pub fn idle_rotation(&self) -> Option<(&BString, &Origin)> {
        let loaders: HashSet<_> =
            self.deeds.iter().filter(|it| it.0 == Deed::LoadMap).map(|it| &it.1).collect();
        let first_step = self.deeds.iter().find_map(|(deed, script, origin)| {
            let is_step = matches!(deed, Deed::SetNextmap) && loaders.contains(script);
            Some((script.as_ref().filter(|_| is_step)?, origin))
        })?;
        // Any script that the command line calls may start one. So may a `nextmap` that no map resets.
        let mut from_the_end = self.deeds.iter().rev().filter(|it| it.1.is_none()).map(|it| &it.0);
        let sets_nextmap = from_the_end.find(|deed| !matches!(deed, Deed::Call(_)));
        let mut reached: HashSet<Option<BString>> = [None].into();
        reached
            .extend(matches!(sets_nextmap, Some(Deed::SetNextmap)).then(|| Some("nextmap".into())));
        loop {
            let before = reached.len();
            for (deed, script, _) in &self.deeds {
                match deed {
                    _ if !reached.contains(script) => {}
                    Deed::Call(name) => _ = reached.insert(Some(name.to_ascii_lowercase().into())),
                    Deed::LoadMap | Deed::SetNextmap if script.is_some() => return None,
                    Deed::LoadMap | Deed::SetNextmap => {}
                }
            }
            if reached.len() == before {
                return Some(first_step);
            }
        }
    }
}
