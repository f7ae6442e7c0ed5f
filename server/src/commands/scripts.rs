//! Configs and scripts.

use q3_base::text::{Escaped, ends_with_folded};
use q3_base::{BString, ByteSlice, Words};
use q3_cvar::{Author, Command, Origin, Scope};
use q3_fs::{Config, Error, FileSystem, HomeFolder, Location, MOD_FILE_LIST};

use super::table::Running;
use crate::console::Step;
use crate::env::Env;
use crate::parts::Parts;

/// `name` with `.cfg` added, unless it has an extension.
pub fn config_name(name: &[u8]) -> Vec<u8> {
    let file = name.rsplit(|byte| b"/\\".contains(byte)).next().unwrap_or(name);
    [name, if file.contains(&b'.') { b"" } else { b".cfg" }].concat()
}

pub fn exec(parts: &mut Parts, _: Running<'_>, Command { words, origin, .. }: &Command) {
    let (is_quiet, env) = (words.is("execq"), &mut parts.env);
    let [name] = words.arguments() else {
        let (suffix, note) = if is_quiet { ("q", " without notification") } else { ("", "") };
        let usage = format!("exec{suffix} <filename> : execute a script file{note}");
        return report_usage(env, words, origin, &usage);
    };
    let name = config_name(name);
    let is_commanded = !origin.is_from_game() && !origin.source().is_game();
    let problem = match env.files.read_config(&name) {
        Ok(config) => {
            if !is_quiet {
                env.output.line_of(&[b"execing ", &name]);
            }
            let Err(problem) = insert_config(parts, &name, &config, origin) else { return };
            parts.env.output.warn_at(origin, &problem);
            problem
        }
        Err(Error::NotFound(_)) => {
            let problem = explain_missing(&env.files, &name);
            // Mods and shared configs try for files that need not be there.
            if env.is_checking() && !origin.source().is_game()
                || is_commanded && !parts.console.has_started && origin.file().is_none()
            {
                env.output.warn_at(origin, &problem);
            } else {
                env.output.line_of(&[b"couldn't exec ", &name]);
            }
            problem
        }
        Err(error) => {
            let problem = format!("couldn't exec: {error}");
            env.output.warn_at(origin, &problem);
            problem
        }
    };
    if is_commanded && !parts.console.has_started {
        parts.console.failed_config.get_or_insert(problem);
    }
}

/// Queues a config with the rights of its author.
pub fn insert_config(
    parts: &mut Parts,
    name: &[u8],
    config: &Config,
    caller: &Origin,
) -> Result<(), String> {
    let (env, shown, is_mod_asking) = (&mut parts.env, Escaped(name), caller.source().is_game());
    // A mod must not gain by running a log or a list that only happens to be the operator's.
    let is_trusted = config.is_operators && (!is_mod_asking || ends_with_folded(name, b".cfg"));
    if let Some(other) = config.passed_over.as_ref().filter(|_| !is_mod_asking) {
        let own = &config.location;
        env.output
            .warn_once(format_args!("the {shown} in {other} is ignored, since yours is in {own}"));
    }
    if is_trusted {
        env.files.note_run_by_operator(name);
    } else if !is_mod_asking && env.output.is_news(&[b"rights", name].concat()) {
        let place = &config.location;
        env.output.line(match place {
            Location::Loose { folder, .. } if folder.join(MOD_FILE_LIST).exists() => format!(
                "{shown} has only a mod's rights, as a mod wrote it. To adopt it, take it off {MOD_FILE_LIST} in {place}."
            ),
            _ => format!("{shown} has only a mod's rights, as it comes in {place}."),
        });
    }
    let author = if is_trusted { Author::Operator } else { Author::Mod };
    let inserted = parts.console.buffer.insert_file(name, (&config.bytes, author), caller);
    inserted.map_err(|error| format!("{shown}: {error}"))
}

fn explain_missing(files: &FileSystem, name: &[u8]) -> String {
    let folders: Vec<_> = files.folders_searched().map(|it| it.display().to_string()).collect();
    // Notepad adds an extension, and Explorer hides it.
    let hidden = [".txt", ".cfg"].map(|end| BString::from([name, end.as_bytes()].concat()));
    let similar = hidden.into_iter().find(|name| files.exists(name));
    let similar = similar.or_else(|| q3_cvar::nearest(name, files.list("", ".cfg")));
    let advice = similar.map(|it| format!(" Did you mean {}?", Escaped(&it))).unwrap_or_default();
    format!("couldn't exec: {} was not found in {}.{advice}", Escaped(name), folders.join(", "))
}

/// Answers a command that has the wrong number of arguments. Too many in a config is a mistake.
fn report_usage(env: &mut Env, words: &Words, origin: &Origin, usage: &str) {
    if words.len() > 2 && (origin.file().is_some() || env.is_checking()) {
        env.output.warn_at(
            origin,
            format_args!("{} takes one name, and was not run. {usage}", words.get(0)),
        );
    } else {
        env.output.line(usage);
    }
}

pub fn vstr(Parts { env, console, .. }: &mut Parts, _: Running<'_>, command: &Command) {
    let Command { words, origin, .. } = command;
    let [name] = words.arguments() else {
        return report_usage(
            env,
            words,
            origin,
            "vstr <variablename> : execute a variable command",
        );
    };
    let (text, author) = env.cvars.script(name);
    match console.buffer.insert_script(name, (text, author), origin) {
        Ok(script) if name.eq_ignore_ascii_case(b"nextmap") => {
            console.step =
                Some(Step { script, nextmap: text.into(), ends_match: origin.is_from_game() });
        }
        Ok(_) => {}
        Err(error) => env.output.warn_at(origin, format_args!("vstr {}: {error}", Escaped(name))),
    }
}

pub fn wait(Parts { env, console, .. }: &mut Parts, _: Running<'_>, command: &Command) {
    let Command { words, origin, .. } = command;
    let is_number = |word: &BString| word.to_str().is_ok_and(|it| it.parse::<u32>().is_ok());
    if !origin.source().is_game() && (words.len() > 2 || !words.arguments().iter().all(is_number)) {
        env.output.warn_at(origin, "wait takes one whole number, which counts frames");
    }
    if env.is_checking() {
        return;
    }
    let callee = |words: &Words| match words.arguments() {
        [name] if words.is("vstr") => Some((name.clone(), env.cvars.script(name).0.into())),
        [name] if words.is("exec") || words.is("execq") => {
            let name = config_name(name);
            env.files.read_config(&name).ok().map(|config| (name.into(), config.bytes))
        }
        _ => None,
    };
    if let Err(error) = console.buffer.wait(command, &callee) {
        env.output.warn_once(error);
    }
}

pub fn echo(env: &mut Env, Command { words, .. }: &Command) {
    env.output.line_of(&[&words.join_from(1)]);
}

pub fn writeconfig(env: &mut Env, Command { words, .. }: &Command) {
    let name = config_name(words.get(1));
    if !ends_with_folded(&name, b".cfg") {
        return env
            .output
            .line("Com_WriteConfig_f: Only the \".cfg\" extension is supported by this command!");
    }
    let saved = env.cvars.saved(Scope::Game);
    let written = env.files.home().write_atomic(HomeFolder::Game, &name, &saved.text);
    match written.and_then(|()| env.files.note_written_by_operator(&name)) {
        Ok(()) => env.output.line_of(&[b"Writing ", &name, b"."]),
        Err(error) => env.output.warn(format_args!("nothing was saved: {error}")),
    }
}
