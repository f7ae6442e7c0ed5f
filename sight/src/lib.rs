//! Anti-wallhack: withholds the enemies that a player can neither see nor hear.
//!
//! An honest player must not be able to tell, so every test here errs towards sending.
//!
//! | Module | Knows |
//! |---|---|
//! | `survey` | how to cut a map's air into rooms; it runs on a thread of its own |
//! | `rooms`, `shaft`, `spread` | whether any line may lead from one place to another |
//! | `reach`, `devices`, `blows` | where a player can get to before the next snapshots arrive |
//! | `cast`, `figure` | what a client draws and plays for each player of a frame |
//! | `lookout` | what one viewer can see and hear |
//! | `judge`, `pace` | who is withheld from whom, and for how long |
//! | `id` | the numbers of id's game, which mods keep |

mod blows;
mod cast;
mod devices;
mod figure;
mod id;
mod judge;
mod lookout;
mod pace;
mod reach;
mod rooms;
mod shaft;
mod spread;
mod survey;

/// Typed handles for the settings that `src/settings.toml` declares.
pub mod settings {
    include!(concat!(env!("OUT_DIR"), "/settings.rs"));
}

use q3_abi::ClientNum;
use q3_base::text::Escaped;
use q3_cvar::Table;
use q3_server::{EntitySet, Feature, Filter, Sightlines};
use tracing::{info, warn};

use judge::Judge;
pub use reach::Margins;
use settings::SV_ANTI_WALLHACK;
use survey::Job;

/// The feature behind `sv_antiWallhack`.
pub struct AntiWallhack {
    after_survey: fn(),
    margins: Margins,
    waits_for_survey: bool,
    /// The checksum of the map that it last worked on, and how far it has come there.
    work: Option<(i32, Work)>,
}

enum Work {
    Surveying(Job),
    Judging(Box<Judge>),
    Failed,
}

impl AntiWallhack {
    /// `after_survey` runs on a survey's thread, when that has freed several megabytes.
    pub fn new(after_survey: fn()) -> Self {
        Self { after_survey, margins: Margins::Full, waits_for_survey: false, work: None }
    }

    /// One for a simulated match. It stops the game until a map is surveyed, so that a run repeats.
    pub fn repeatable(margins: Margins) -> Self {
        Self { margins, waits_for_survey: true, ..Self::new(|| {}) }
    }
}

impl Feature for AntiWallhack {
    fn settings(&self) -> Option<&'static Table> {
        Some(&settings::TABLE)
    }

    fn filter(&mut self) -> Option<&mut dyn Filter> {
        Some(self)
    }
}

impl Filter for AntiWallhack {
    fn prepare(&mut self, world: &Sightlines<'_>) -> bool {
        let is_on = world.env.cvars.get(SV_ANTI_WALLHACK);
        self.work.take_if(|(checksum, _)| !is_on || *checksum != world.map_checksum);
        if !is_on {
            return false;
        }
        let start = || (world.map_checksum, Work::Surveying(Job::start(world, self.after_survey)));
        let (_, work) = self.work.get_or_insert_with(start);
        if let Work::Surveying(job) = work
            && let Some(outcome) = job.outcome(self.waits_for_survey)
        {
            *work = match outcome {
                Ok(survey) => {
                    info!("Anti-wallhack is ready on {}", Escaped(world.map));
                    Work::Judging(Box::new(Judge::new(survey, self.margins)))
                }
                Err(cause) => {
                    warn!("anti-wallhack hides nobody on {}: {cause}", Escaped(world.map));
                    Work::Failed
                }
            };
        }
        let Work::Judging(judge) = work else { return false };
        judge.observe(world);
        true
    }

    fn hide(
        &mut self,
        viewer: ClientNum,
        candidates: EntitySet,
        world: &Sightlines<'_>,
    ) -> EntitySet {
        let Some((_, Work::Judging(judge))) = &mut self.work else { return EntitySet::default() };
        judge.hide(viewer, candidates, world).unwrap_or_default()
    }
}
