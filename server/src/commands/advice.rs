//! Catching the operator's typos.

use std::cell::OnceCell;

use q3_base::text::Escaped;
use q3_base::{BString, ByteSlice};
use q3_cvar::{Cvars, Outcome, Source};

use super::check::holds_script;
use super::table;
use crate::console::Suspects;
use crate::door::is_master_setting;
use crate::env::Env;
use crate::feature::Features;
use crate::game::Vocabulary;

/// Warns of the operator's cvars that look like typos. A game may read cvars that it has not
/// registered, so a name that its code holds is no typo.
pub fn report_suspects(env: &mut Env, suspects: &mut Suspects, read: impl Fn(&Env) -> Vocabulary) {
    let vocabulary = OnceCell::new();
    // What `name` may be a typo of, unless the game knows it.
    let judge = |env: &Env, name: &[u8]| {
        let (known, vocabulary) =
            (env.cvars.nearest_name(name), vocabulary.get_or_init(|| read(env)));
        let nearest = || vocabulary.nearest_setting(name).filter(|_| env.is_checking());
        let nearest = nearest().into_iter().chain(known.map(BString::from));
        (!vocabulary.has(name)).then(|| q3_cvar::nearest(name, nearest))
    };
    for name in std::mem::take(&mut suspects.variables) {
        if env.cvars.is_unclaimed(name.as_bytes())
            && let Some(nearest) = judge(env, name.as_bytes())
        {
            report_variable(env, &name, nearest);
        }
    }
    for (name, origin) in std::mem::take(&mut suspects.cvars) {
        let is_meant = !env.cvars.is_unclaimed(&name)
            || is_master_setting(&name)
            || holds_script(&env.cvars, &name);
        // Reading the game's code takes time, so a running server does that only for a near miss.
        if is_meant || !env.is_checking() && env.cvars.nearest_name(&name).is_none() {
            continue;
        }
        let Some(nearest) = judge(env, &name).flatten() else { continue };
        if env.output.is_news(&name.to_ascii_lowercase()) {
            let name = Escaped(&name);
            let warning = format!(
                "{name} is not a setting of the server or the game. Did you mean {nearest}?"
            );
            env.output.warn_at(&origin, warning);
        }
    }
}

fn report_variable(env: &mut Env, name: &str, nearest: Option<BString>) {
    let advice = match nearest {
        Some(nearest) => format!("Did you mean Q3_{}?", nearest.to_str_lossy().to_uppercase()),
        None if env.is_checking() => return,
        None => "Check its spelling against cvarlist.".into(),
    };
    let name = name.to_uppercase();
    env.output.warn(format_args!("Q3_{name} is not a setting of the server or the game. {advice}"));
}

/// The command or setting that `word` is most likely a typo of.
pub(super) fn nearest_word(cvars: &Cvars, features: &Features, word: &[u8]) -> Option<String> {
    let command = q3_cvar::nearest(word, table::names(features)).map(String::from);
    command.or_else(|| cvars.nearest_name(word).map(|name| Escaped(name).to_string()))
}

/// Takes the setting of the environment variable `Q3_<name>`.
pub fn set_from_environment(env: &mut Env, suspects: &mut Suspects, name: &str, value: &[u8]) {
    let is_known = env.cvars.lookup(name).is_some_and(|variable| !variable.is_user_made())
        || env.cvars.is_ignored(name)
        || is_master_setting(name.as_bytes());
    let problem = match env.cvars.set_named(name, value, Source::Environment) {
        Ok(written) if written.outcome == Outcome::Overruled => None,
        Ok(written) => written.correction,
        Err(refusal) => Some(refusal.to_string()),
    };
    if let Some(problem) = problem {
        env.output.warn(format_args!("Q3_{}: {problem}", name.to_uppercase()));
    }
    if !is_known {
        suspects.variables.push(name.into());
    }
}
