//! The settings that a game starts with: the automatic configs, the environment and `+set`.
//!
//! Each of these wins over the one before: `default.cfg`, the host's saved settings, the game's
//! saved settings, `autoexec.cfg`, the environment, `+set`. The other `+` commands run afterwards.

use q3_base::text::Escaped;
use q3_base::{BString, ByteSlice, Words};
use q3_cvar::{Author, Cvars, Origin, Source};
use q3_fs::{FileSystem, HomeFolder, Layout};

use super::Stage;
use super::change::save_all;
use crate::commands::{self, Context, advice};
use crate::console::{GAME_CONFIG, HOST_CONFIG, is_assignment};
use crate::env::Env;
use crate::live::EXTENSION_CALL;
use crate::outside::Event;
use crate::parts::Parts;
use crate::settings::{
    COM_BASEGAME, COM_LEGACYPROTOCOL, COM_PROTOCOL, FS_BASEGAME, FS_BASEPATH, FS_CDPATH, FS_GAME,
    FS_GOGPATH, FS_HOMEPATH, FS_STEAMPATH, PROTOCOL, RCON_PASSWORD,
};

/// Gives a new server its settings, and queues the rest of its command line.
pub fn configure(parts: &mut Parts, environment: &[(String, BString)], commands: Vec<Words>) {
    run_automatic_configs(parts);
    for (name, value) in environment {
        advice::set_from_environment(&mut parts.env, &mut parts.console.suspects, name, value);
    }
    parts.console.assignments = commands.iter().filter(|it| is_assignment(it)).cloned().collect();
    run_assignments(parts);

    let Parts { env, console, .. } = parts;
    name_game(env, &env.cvars.get(FS_GAME).to_owned());
    env.cvars.finish_startup();
    let legacy = env.cvars.get(COM_LEGACYPROTOCOL);
    let advertised = if legacy > 0 { legacy } else { env.cvars.get(COM_PROTOCOL) };
    env.cvars.set_default(PROTOCOL, advertised.to_string());
    let _ = env.cvars.set_named("//trap_GetValue", EXTENSION_CALL.to_string(), Source::Engine);
    // As in ioquake3, `+set` has had its turn, so a later `+exec` can still change its value.
    for words in commands.into_iter().filter(|words| !words.is("set")) {
        match console.buffer.append_words(words, Origin::COMMAND_LINE) {
            Ok(script) => console.command_line = script,
            Err(error) => env.output.warn(error),
        }
    }
    // The features read their files once the command line has run, even if it is empty.
    console.has_run = true;
}

impl Stage {
    /// Stops the match, and starts over as if the process had been started with the mod `game`.
    pub(super) fn change_game(&mut self, parts: &mut Parts, game: &[u8], origin: &Origin) {
        // An autoexec.cfg that asks for this is run again by it.
        if std::mem::replace(&mut parts.console.has_changed_game, true) && origin.file().is_some() {
            let problem = "game_restart has just run, so this one is ignored";
            return parts.env.output.warn_at(origin, problem);
        }
        let files = match open_files(&parts.env.cvars, game) {
            Ok(files) => files,
            Err(problem) => return parts.env.output.warn_at(origin, problem),
        };
        if let Some(problem) = self.loader.width_problem(&parts.env.cvars, &files) {
            return parts.env.output.error(problem);
        }
        self.stop(parts, b"Game directory changed");
        save_all(parts);
        let env = &mut parts.env;
        env.files = files;
        env.report_file_warnings();

        // Whoever asked by rcon must still be able to load a map.
        let password = env.cvars.get(RCON_PASSWORD).to_owned();
        env.cvars.forget_game();
        env.cvars.restart(Source::Console);
        env.cvars.set(RCON_PASSWORD, &password);
        name_game(env, game);

        // The new game's configs run before whatever follows this command.
        let following = std::mem::take(&mut parts.console.buffer);
        run_automatic_configs(parts);
        let left_over = std::mem::replace(&mut parts.console.buffer, following);
        parts.console.buffer.start_over(left_over, origin);
        let names_password_or_game = |words: &Words| {
            ["rconPassword", "fs_game"]
                .iter()
                .any(|it| words.get(1).eq_ignore_ascii_case(it.as_bytes()))
        };
        parts.console.assignments.retain(|words| !names_password_or_game(words));
        run_assignments(parts);
        parts.outputs.events.push_back(Event::RestartNetwork);
    }
}

/// Opens the files of the mod `game`. One that is not installed is refused, since the base game
/// would run under its name.
pub fn open_files(cvars: &Cvars, game: &[u8]) -> Result<FileSystem, String> {
    let layout = layout(cvars, game);
    let missing = layout.missing_mod().map_err(|error| error.to_string())?;
    let Some((name, folders)) = missing else {
        return FileSystem::open(layout).map_err(|error| error.to_string());
    };
    let base =
        Layout { game: BString::default(), extra_base_game: BString::default(), ..layout.clone() };
    let mods = FileSystem::open(base).map(|files| files.mods()).unwrap_or_default();
    let nearest = q3_cvar::nearest(name, mods.into_iter().map(|found| found.name));
    let advice = nearest.map(|it| format!(" Did you mean {}?", Escaped(&it))).unwrap_or_default();
    let folders: Vec<_> = folders.iter().map(|folder| folder.display().to_string()).collect();
    Err(format!(
        "the mod {} is not installed: there is no pk3, game or config in {}.{advice}",
        Escaped(name),
        folders.join(" or ")
    ))
}

/// The folders that the settings name, with `game` as the mod.
pub fn layout(cvars: &Cvars, game: &[u8]) -> Layout {
    let path = |text: &q3_base::BStr| text.to_path_lossy().into_owned();
    let base_paths =
        [FS_BASEPATH, FS_STEAMPATH, FS_GOGPATH, FS_CDPATH].map(|setting| cvars.get(setting));
    Layout {
        base_paths: base_paths.into_iter().filter(|text| !text.is_empty()).map(path).collect(),
        home_path: path(cvars.get(FS_HOMEPATH)),
        base_game: cvars.get(COM_BASEGAME).into(),
        extra_base_game: cvars.get(FS_BASEGAME).into(),
        game: game.into(),
    }
}

fn run_assignments(parts: &mut Parts) {
    for words in parts.console.assignments.clone() {
        commands::cvars::run(parts, &words, &Origin::COMMAND_LINE);
    }
}

fn name_game(env: &mut Env, game: &[u8]) {
    // Clients would take the base game's own name for a mod's.
    let is_base = game.eq_ignore_ascii_case(env.cvars.get(COM_BASEGAME));
    env.cvars.set(FS_GAME, if is_base { b"" } else { game });
}

/// Runs `default.cfg`, the saved settings and `autoexec.cfg`.
fn run_automatic_configs(parts: &mut Parts) {
    let defaults = parts.env.files.read_config(b"default.cfg");
    let author = if defaults.as_ref().is_ok_and(|it| it.is_operators) {
        Author::Operator
    } else {
        Author::Mod
    };
    run_config(parts, "default.cfg", defaults.map(|config| config.bytes), author);
    let files = &parts.env.files;
    let (host, game) =
        (files.home().read(HomeFolder::Root, HOST_CONFIG), files.read_loose(GAME_CONFIG));
    parts.console.saved.note_read([&game, &host].map(|text| text.as_deref().ok()));
    run_config(parts, HOST_CONFIG, host, Author::Operator);
    run_config(parts, GAME_CONFIG, game, Author::Operator);
    // Those files are full of clients' and mods' cvars, which are nobody's typos.
    parts.console.suspects.cvars.clear();
    run_config(parts, "autoexec.cfg", parts.env.files.read_loose("autoexec.cfg"), Author::Operator);
}

/// Runs an automatic config now, as far as it can be before the server has started. The rest, from
/// a `wait` or a `map` on, keeps its place in the buffer.
fn run_config(parts: &mut Parts, name: &str, text: Result<Vec<u8>, q3_fs::Error>, author: Author) {
    let text = match text {
        Ok(text) => text,
        Err(error) => return parts.env.report_file_error(error),
    };
    parts.env.output.line(format_args!("execing {name}"));
    let buffer = &mut parts.console.buffer;
    if let Err(error) = buffer.insert_file(name.as_bytes(), (&text, author), &Origin::CONSOLE) {
        parts.env.output.warn(format_args!("{name}: {error}"));
    }
    while let Some(command) = parts.console.buffer.next() {
        if commands::needs_started_server(&command.words) {
            let _ = parts.console.buffer.put_back(&command);
            break;
        }
        // With no game to fail and no order to give, nothing comes back.
        let _ = commands::execute(Context::Idle(parts), &command);
    }
}
