//! Every command of the server's. Those that change cvars are in the `q3_cvar` crate.

use q3_abi::Result;
use q3_cvar::Command;

use super::{Order, files, help, levels, players, scripts, state, status};
use crate::env::Env;
use crate::feature::{Argument, Features, Word};
use crate::game::Game;
use crate::level::Level;
use crate::live::Live;
use crate::parts::Parts;

/// The level and its game, if a map runs.
pub type Running<'a> = Option<(&'a Level, &'a Game)>;

/// A command's function. Its type says what the command may touch.
#[derive(Clone, Copy)]
pub enum Run {
    /// The settings, the files and the console's output.
    Env(fn(&mut Env, &Command)),
    /// Any part, and it may look at the level if there is one.
    Anytime(fn(&mut Parts, Running<'_>, &Command)),
    /// The same, but it needs a level.
    Level(fn(&mut Parts, &Level, &Command)),
    /// The game too.
    Live(fn(&mut Live<'_>, &Command) -> Result),
    /// Nothing: it asks for the level to be replaced. `None` means that its arguments are wrong.
    Order(fn(&Command) -> Option<Order>),
}

/// A command.
pub struct Entry {
    pub word: Word,
    pub run: Run,
}

/// A row is the help, the name, the usage, the fewest and the most arguments, what the first one
/// is, any of [`Word`]'s flags that are set, and the function.
macro_rules! commands {
    ($(
        $(#[doc = $help:literal])+
        $name:literal $usage:literal, $count:expr, $argument:ident $(, $flag:ident)*
            => $kind:ident($run:path);
    )*) => {
        &[$(Entry {
            word: {
                #[allow(unused_mut, reason = "most rows set no flag")]
                let mut word = Word {
                    arguments: $count,
                    usage: $usage,
                    first_argument: Argument::$argument,
                    needs_level: matches!(Run::$kind($run), Run::Level(_) | Run::Live(_)),
                    ..Word::new($name, concat!($($help),+).trim_ascii())
                };
                $(word.$flag = true;)*
                word
            },
            run: Run::$kind($run),
        }),*]
    };
}

const NONE: (usize, usize) = (0, 0);
const ONE: (usize, usize) = (1, 1);
const OPTIONAL: (usize, usize) = (0, 1);
/// Also for the commands that answer a wrong count in ioquake3's own words.
const ANY: (usize, usize) = (0, Word::MANY);

/// The commands, grouped by subject.
pub const ENTRIES: &[Entry] = commands! {
    /// Explains a command or a setting.
    "help" "[name]", OPTIONAL, Name => Anytime(help::help);
    /// Lists the commands.
    "cmdlist" "[pattern]", OPTIONAL, Other => Anytime(help::cmdlist);

    /// Loads a map. If it cannot be loaded, the running one goes on.
    "map" "<name>", ONE, Map => Order(levels::map);
    /// Loads a map with cheats on, and without the bots.
    "devmap" "<name>", ONE, Map => Order(levels::map);
    /// Loads a map as a single-player game, which nobody can join.
    "spmap" "<name>", ONE, Map => Order(levels::map);
    /// Loads a map as a single-player game with cheats on.
    "spdevmap" "<name>", ONE, Map => Order(levels::map);
    /// Starts the match again after a countdown, of 5 seconds unless given.
    "map_restart" "[seconds]", OPTIONAL, Other, needs_level => Order(levels::map_restart);
    /// Sends everyone away and unloads the map. The process goes on.
    "killserver" "", NONE, Other => Order(levels::killserver);
    /// Stops the match, and starts over with a mod, or with none. Follow it with map.
    "game_restart" "[mod]", OPTIONAL, Mod, operator_only => Order(levels::game_restart);
    /// Tells the players, lets the game shut down, and exits.
    "quit" "[message]", ANY, Other => Order(levels::quit);

    /// Lists the players. sv_statusLayout chooses the columns.
    "status" "", NONE, Other => Level(status::status);
    /// Shows a player's userinfo.
    "dumpuser" "<userid>", ONE, Player => Level(players::dumpuser);
    /// Drops a player by name or number, or all, or allbots.
    "kick" "<player name>", ANY, Player => Live(players::kick);
    /// Drops a player by number.
    "clientkick" "<client number>", ONE, Other => Live(players::kicknum);
    /// The same as clientkick.
    "kicknum" "<client number>", ONE, Other => Live(players::kicknum);
    /// Drops everyone.
    "kickall" "", NONE, Other => Live(players::kickall);
    /// Drops the bots.
    "kickbots" "", NONE, Other => Live(players::kickbots);
    /// Says something to everyone.
    "say" "<text>", ANY, Other => Live(players::say);
    /// Says something to one player, by number.
    "tell" "<client number> <text>", (2, Word::MANY), Other => Live(players::tell);
    /// Says something to one player, by name.
    "sayto" "<player name> <text>", (2, Word::MANY), Player => Live(players::sayto);
    /// Asks sv_authorizeHost to ban a player's CD key, by name.
    "banUser" "<player name>", ONE, Player => Level(players::ban_key);
    /// Asks sv_authorizeHost to ban a player's CD key, by number.
    "banClient" "<client number>", ONE, Other => Level(players::ban_key);

    /// Runs a config.
    "exec" "<filename>", ANY, Config => Anytime(scripts::exec);
    /// Runs a config without saying so.
    "execq" "<filename>", ANY, Config => Anytime(scripts::exec);
    /// Runs the text in a cvar.
    "vstr" "<variablename>", ANY, Cvar => Anytime(scripts::vstr);
    /// Holds the rest of its own line, config or script back for some frames.
    "wait" "[frames]", ANY, Other => Anytime(scripts::wait);
    /// Prints its arguments.
    "echo" "<text>", ANY, Other => Env(scripts::echo);
    /// Writes the saved settings to a config of your choice.
    "writeconfig" "<filename>", ONE, Config, operator_only => Env(scripts::writeconfig);

    /// Lists the search path.
    "path" "", NONE, Other => Anytime(files::path);
    /// Lists a folder of the game's.
    "dir" "<directory> [extension]", ANY, Other => Env(files::dir);
    /// Lists the files whose paths match a pattern.
    "fdir" "<filter>", OPTIONAL, Other => Env(files::fdir);
    /// Says which pk3 or folder a file comes from.
    "which" "<file>", ONE, Other => Env(files::which);
    /// Opens a file, so that its pk3 counts as used.
    "touchFile" "<file>", ONE, Other => Env(files::touch);
    /// Looks for new pk3s. Loading a map does that too.
    "fs_restart" "", NONE, Other => Env(files::rescan);

    /// Shows what browsers are told.
    "serverinfo" "", NONE, Other, needs_level => Env(state::serverinfo);
    /// Shows the settings that clients copy.
    "systeminfo" "", NONE, Other, needs_level => Env(state::systeminfo);
    /// Sends the masters a heartbeat.
    "heartbeat" "", NONE, Other => Anytime(state::heartbeat);
    /// Opens the sockets again from the net_ settings.
    "net_restart" "", NONE, Other, operator_only => Anytime(state::net_restart);
    /// Describes the game module.
    "vminfo" "", NONE, Other => Anytime(state::vminfo);
    /// Lists, loads, unloads and pauses QMM plugins. Alone, it shows how.
    "qmm" "[command]", ANY, Other => Live(state::qmm);
    /// Counts the entities in each sector of the map.
    "sectorlist" "", NONE, Other => Level(state::sectorlist);
};

/// Commands of clients and of other engines that shared configs hold. They do nothing.
const MEANINGLESS: [&str; 6] =
    ["bind", "bindlist", "cvar_trim", "in_restart", "unbind", "unbindall"];

/// Commands of other engines that are left out, and why. The game would say them to the players.
const LACKING: [(&[&str], &str); 7] = [
    (
        &["changeVectors", "vmprofile"],
        "it reads counters that only a debug build of ioquake3 keeps",
    ),
    (&["crash", "error", "freeze"], "it only breaks the server on purpose"),
    (&["locations"], "no table of countries is kept"),
    (&["lsof"], "path lists the files that the game has open"),
    (&["meminfo"], "there are no fixed pools of memory to report on"),
    (&["setenv"], "the environment is read only at start-up, and may hold secrets"),
    (&["varfunc"], "configs cannot do arithmetic"),
];

/// The command called `name`, in any case.
pub fn find(name: &[u8]) -> Option<&'static Entry> {
    ENTRIES.iter().find(|entry| entry.word.is(name))
}

/// Whether `name` is accepted and does nothing.
pub fn is_meaningless(name: &[u8]) -> bool {
    MEANINGLESS.iter().any(|known| name.eq_ignore_ascii_case(known.as_bytes()))
}

/// What to tell someone who asks for `name`, if it is a command that is left out.
pub fn lacking(name: &[u8]) -> Option<String> {
    LACKING.iter().find_map(|(names, reason)| {
        let name = names.iter().find(|known| name.eq_ignore_ascii_case(known.as_bytes()))?;
        Some(format!("{name} is not available: {reason}."))
    })
}

/// Every word of the server's and of the features'. The cvar commands are not among them.
pub fn words(features: &Features) -> impl Iterator<Item = &'static Word> {
    ENTRIES.iter().map(|entry| &entry.word).chain(features.words().map(|(_, word)| word))
}

/// The name, usage and help of every command, the cvar commands included.
pub fn descriptions(features: &Features) -> impl Iterator<Item = [&'static str; 3]> {
    let own = words(features).map(|word| [word.name, word.usage, word.help]);
    own.chain(q3_cvar::COMMANDS.iter().map(|command| [command.name, command.usage, command.help]))
}

/// The name of every command.
pub fn names(features: &Features) -> impl Iterator<Item = &'static str> {
    descriptions(features).map(|[name, ..]| name)
}
