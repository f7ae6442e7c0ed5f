//! What the library keeps for deciding and talking, as opposed to finding its way.

use std::rc::Rc;

use q3_abi::MAX_CLIENTS;
use q3_abi::bot::Status;
use q3_botlib::Handles;
use q3_botlib::characters::Characters;
use q3_botlib::chat::{Chat, Speaker};
use q3_botlib::goals::{Items, Planner};
use q3_botlib::script::{Defines, Loader, ScriptError, Source};
use q3_botlib::weapons::Weapons;
use q3_botlib::weights::{Preferences, WeightFile, WeightFiles};

use crate::{Context, Engine};

/// As many as ioquake3 lets the game have open.
const MAX_SOURCES: usize = 63;

pub struct Mind {
    pub defines: Defines,
    pub sources: Handles<Source>,
    pub characters: Characters,
    pub weight_files: WeightFiles,
    pub weapons: Weapons,
    /// A bot's weapon state is only its weights.
    pub weapon_states: Handles<Option<Preferences>>,
    pub items: Items,
    pub planners: Handles<Planner>,
    pub chat: Chat,
    pub speakers: Handles<Speaker>,
}

impl Default for Mind {
    fn default() -> Self {
        Self {
            defines: Defines::default(),
            sources: Handles::new("script", MAX_SOURCES),
            characters: Characters::default(),
            weight_files: WeightFiles::default(),
            weapons: Weapons::default(),
            weapon_states: Handles::new("weapon state", MAX_CLIENTS),
            items: Items::default(),
            planners: Handles::new("goal state", MAX_CLIENTS),
            chat: Chat::default(),
            speakers: Handles::new("chat state", MAX_CLIENTS),
        }
    }
}

impl<E: Engine> Context<'_, E> {
    pub(crate) fn loader(&self) -> Loader<'_> {
        Loader::new(self.engine, &self.bots.mind.defines)
    }

    /// Whether each bot that joins is to read its files afresh, for someone who is editing them.
    pub(crate) fn reloads_files(&self) -> bool {
        self.bots.variables.value("bot_reloadcharacters", 0.0) != 0.0
    }

    pub(crate) fn weight_file(&mut self, name: &[u8]) -> Result<Rc<WeightFile>, ScriptError> {
        if self.reloads_files() {
            self.bots.mind.weight_files = WeightFiles::default();
        }
        let mind = &mut self.bots.mind;
        mind.weight_files.load(Loader::new(self.engine, &mind.defines), name)
    }
}

/// Logs why a file did not load, and passes on the status that tells the game so.
pub fn refuse(error: &ScriptError, status: Status) -> q3_abi::Result<Status> {
    tracing::error!("{error}");
    Ok(status)
}
