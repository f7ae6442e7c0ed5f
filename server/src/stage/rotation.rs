//! Keeping a rotation going when one of its steps comes to nothing.
//!
//! A rotation is only console text, such as `map a; set nextmap vstr b`. So what became of a step
//! is judged once its script has ended, by what `nextmap` then holds.

use q3_base::BString;
use q3_base::text::Escaped;
use q3_cvar::{Origin, ScriptId};

use super::Stage;
use crate::level::NO_ROTATION;
use crate::parts::Parts;
use crate::settings::NEXTMAP;

/// Ends a walk through a rotation that makes up new steps for ever.
const MAX_STEPS_TRIED: usize = 1024;

/// What has become of the rotation since the last review.
#[derive(Default)]
pub struct Rotation {
    /// The script that last asked for a map or a restart.
    attempt: Option<ScriptId>,
    /// `nextmap` as it was when a map failed to load.
    failed_at: Option<BString>,
    /// The values of `nextmap` that have been tried since a level last started.
    tried: Vec<BString>,
    /// The rotation that a `map` command has overwritten.
    replaced: Option<BString>,
}

impl Rotation {
    pub fn note_attempt(&mut self, script: ScriptId) {
        self.attempt = Some(script);
    }

    pub fn note_failure(&mut self, nextmap: &[u8]) {
        self.failed_at = Some(nextmap.into());
    }

    pub fn note_replaced(&mut self, nextmap: &[u8]) {
        if !nextmap.is_empty() && nextmap != NO_ROTATION {
            self.replaced = Some(nextmap.into());
        }
    }

    pub fn note_started(&mut self) {
        self.failed_at = None;
        self.tried.clear();
    }

    /// Forgets a `map` command that has been undone.
    pub fn note_fallback(&mut self) {
        self.replaced = None;
    }
}

/// Takes the next step of the rotation, and says whether there is one that is not among `tried`.
pub fn move_on(Parts { env, console, .. }: &mut Parts, tried: &mut Vec<BString>) -> bool {
    let nextmap = env.cvars.get(NEXTMAP).to_owned();
    let is_new = !nextmap.is_empty() && nextmap != NO_ROTATION && !tried.contains(&nextmap);
    if !is_new || tried.len() == MAX_STEPS_TRIED {
        return false;
    }
    tried.push(nextmap);
    env.output.line("Moving on to the next map of the rotation.");
    // The step has the rights of whoever wrote it, as it would at the end of a match.
    let _ = console.buffer.insert("vstr nextmap", &Origin::GAME);
    true
}

impl Stage {
    /// Decides what follows from the commands that have just run. It may queue more.
    pub(super) fn review(&mut self, parts: &mut Parts) {
        let Self { rotation, recovery, .. } = self;
        let (console, nextmap) = (&mut parts.console, parts.env.cvars.get(NEXTMAP).to_owned());
        let script = rotation.attempt.or(console.step.as_ref().map(|step| step.script));
        let has_new_step =
            nextmap != NO_ROTATION && rotation.failed_at.as_ref().is_some_and(|it| *it != nextmap);
        // A script that waits may yet set `nextmap`, but a lost level cannot wait for that.
        let is_unfinished = script.is_some_and(|script| console.buffer.holds(script));
        if is_unfinished && !has_new_step && !recovery.has_lost_level() {
            return;
        }
        if let Some(replaced) = rotation
            .replaced
            .take()
            .filter(|_| nextmap == NO_ROTATION && !recovery.has_lost_level())
        {
            let replaced = Escaped(&replaced);
            parts.env.output.warn(format_args!(
                "the map command ended the rotation; to resume it, set nextmap \"{replaced}\""
            ));
        }
        let (step, has_attempted) = (console.step.take(), rotation.attempt.take().is_some());
        let ends_match = step.as_ref().is_some_and(|step| step.ends_match);
        let idle_step = step.filter(|_| ends_match && !has_attempted).map(|step| step.nextmap);
        if let Some(text) = idle_step.as_ref().filter(|_| self.running.is_some()) {
            let text = Escaped(text);
            parts.env.output.warn_once(format_args!(
                "the match has ended, but nextmap loaded no map: \"{text}\""
            ));
        }
        let failed_at = rotation.failed_at.take().or(idle_step);
        if recovery.has_lost_level() {
            return self.replace_lost_level(parts);
        }
        let Some(before) = failed_at else { return };
        if nextmap != before && move_on(parts, &mut rotation.tried) {
            return;
        }
        rotation.tried.clear();
        if ends_match && self.running.is_some() {
            // The game waits for ever unless something follows.
            parts.console.submit(NO_ROTATION, Origin::CONSOLE, &mut parts.env.output);
        }
    }
}
