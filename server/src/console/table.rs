//! Every command of the server's. Those that change cvars are in the `q3_cvar` crate.

use q3_abi::Result;
use q3_cvar::Command;

use super::commands::{bans, demos, files, filters, help, levels, players, scripts, state, status};
use crate::Server;

/// When a command can run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Needs {
    /// At any time.
    Nothing,
    /// While a map is running.
    Level,
    /// It may unload the game, so it waits until the game has returned.
    Idle,
    /// Both of those.
    IdleLevel,
    /// It reaches outside a mod's sandbox, so a mod cannot ask for it.
    Operator,
}

/// What a command's first argument is, for completion.
#[derive(Clone, Copy, Debug)]
pub enum Argument {
    Other,
    Map,
    Config,
    Cvar,
    /// A cvar or a command.
    Name,
    Mod,
    Player,
}

/// A command.
pub struct Entry {
    pub name: &'static str,
    pub usage: &'static str,
    pub needs: Needs,
    pub argument: Argument,
    pub run: fn(&mut Server, &Command) -> Result,
    pub help: &'static str,
}

macro_rules! commands {
    ($($(#[doc = $help:literal])+ $name:literal $usage:literal, $needs:ident, $argument:ident => $run:path;)*) => {
        &[$(Entry {
            name: $name,
            usage: $usage,
            needs: Needs::$needs,
            argument: Argument::$argument,
            run: $run,
            help: concat!($($help),+).trim_ascii(),
        }),*]
    };
}

/// The commands, grouped by subject.
pub const ENTRIES: &[Entry] = commands! {
    /// Explains a command or a setting.
    "help" "[name]", Nothing, Name => help::help;
    /// Lists the commands.
    "cmdlist" "[pattern]", Nothing, Other => help::cmdlist;

    /// Loads a map. If it cannot be loaded, the running one goes on.
    "map" "<name>", Idle, Map => levels::map;
    /// Loads a map with cheats on, and without the bots.
    "devmap" "<name>", Idle, Map => levels::map;
    /// Loads a map as a single-player game, which nobody can join.
    "spmap" "<name>", Idle, Map => levels::map;
    /// Loads a map as a single-player game with cheats on.
    "spdevmap" "<name>", Idle, Map => levels::map;
    /// Starts the match again after a countdown, of 5 seconds unless given.
    "map_restart" "[seconds]", IdleLevel, Other => levels::map_restart;
    /// Sends everyone away and unloads the map. The process goes on.
    "killserver" "", Idle, Other => levels::killserver;
    /// Stops the match, and starts over with a mod, or with none. Follow it with map.
    "game_restart" "[mod]", Operator, Mod => levels::game_restart;
    /// Takes no new players, and quits when the match ends or the last player has left.
    "drain" "", Operator, Other => levels::drain;
    /// Tells the players, lets the game shut down, and exits.
    "quit" "[message]", Idle, Other => levels::quit;

    /// Lists the players. sv_statusLayout chooses the columns.
    "status" "", Level, Other => status::status;
    /// Shows a player's userinfo.
    "dumpuser" "<userid>", Level, Player => players::dumpuser;
    /// Drops a player by name or number, or all, or allbots.
    "kick" "<player name>", Level, Player => players::kick;
    /// Drops a player by number.
    "clientkick" "<client number>", Level, Other => players::kicknum;
    /// The same as clientkick.
    "kicknum" "<client number>", Level, Other => players::kicknum;
    /// Drops everyone.
    "kickall" "", Level, Other => players::kickall;
    /// Drops the bots.
    "kickbots" "", Level, Other => players::kickbots;
    /// Says something to everyone.
    "say" "<text>", Level, Other => players::say;
    /// Says something to one player, by number.
    "tell" "<client number> <text>", Level, Other => players::tell;
    /// Says something to one player, by name.
    "sayto" "<player name> <text>", Level, Player => players::sayto;

    /// Records a player, or everyone who is here, in a demo for each map until they leave.
    "record" "<client number | name | all>", Level, Player => demos::record;
    /// Stops recording a player, or everyone. Automatic demos start again on the next map.
    "stoprecord" "[client number | name | all]", Level, Player => demos::stoprecord;

    /// Bans an address, a network or a player's address. It drops nobody.
    "banaddr" "(ip[/subnet] | clientnum [subnet])", Nothing, Other => bans::add;
    /// Lets an address or a network in despite a ban.
    "exceptaddr" "(ip[/subnet] | clientnum [subnet])", Nothing, Other => bans::add;
    /// Lifts the bans within a network, or one by its number in listbans.
    "bandel" "(ip[/subnet] | num)", Nothing, Other => bans::delete;
    /// Removes the exceptions within a network, or one by its number in listbans.
    "exceptdel" "(ip[/subnet] | num)", Nothing, Other => bans::delete;
    /// Lists the bans and the exceptions.
    "listbans" "", Nothing, Other => bans::list;
    /// Removes every ban and exception.
    "flushbans" "", Nothing, Other => bans::flush;
    /// Reads the ban file and the filter file again.
    "rehashbans" "", Nothing, Other => bans::rehash;
    /// Asks sv_authorizeHost to ban a player's CD key, by name.
    "banUser" "<player name>", Level, Player => bans::ban_key;
    /// Asks sv_authorizeHost to ban a player's CD key, by number.
    "banClient" "<client number>", Level, Other => bans::ban_key;
    /// Drops a player, and adds a filter on its ip or on the userinfo keys given.
    "filter" "<id> [key...] [date +<duration[h|d|w|m]>|<date>] [reason <text>]", Level, Player => filters::filter;
    /// Adds a filter, written as in the filter file.
    "filtercmd" "<filter format string>", Nothing, Other => filters::filtercmd;

    /// Runs a config.
    "exec" "<filename>", Nothing, Config => scripts::exec;
    /// Runs a config without saying so.
    "execq" "<filename>", Nothing, Config => scripts::exec;
    /// Runs the text in a cvar.
    "vstr" "<variablename>", Nothing, Cvar => scripts::vstr;
    /// Holds the following commands back for some frames.
    "wait" "[frames]", Nothing, Other => scripts::wait;
    /// Prints its arguments.
    "echo" "<text>", Nothing, Other => scripts::echo;
    /// Writes the saved settings to a config of your choice.
    "writeconfig" "<filename>", Operator, Config => scripts::writeconfig;

    /// Lists the search path.
    "path" "", Nothing, Other => files::path;
    /// Lists a folder of the game's.
    "dir" "<directory> [extension]", Nothing, Other => files::dir;
    /// Lists the files whose paths match a pattern.
    "fdir" "<filter>", Nothing, Other => files::fdir;
    /// Says which pk3 or folder a file comes from.
    "which" "<file>", Nothing, Other => files::which;
    /// Opens a file, so that its pk3 counts as used.
    "touchFile" "<file>", Nothing, Other => files::touch;
    /// Looks for new pk3s. Loading a map does that too.
    "fs_restart" "", Nothing, Other => files::rescan;

    /// Shows what browsers are told.
    "serverinfo" "", Level, Other => state::serverinfo;
    /// Shows the settings that clients copy.
    "systeminfo" "", Level, Other => state::systeminfo;
    /// Sends the masters a heartbeat.
    "heartbeat" "", Nothing, Other => state::heartbeat;
    /// Opens the sockets again from the net_ settings.
    "net_restart" "", Operator, Other => state::net_restart;
    /// Describes the game module.
    "vminfo" "", Nothing, Other => state::vminfo;
    /// Lists, loads, unloads and pauses QMM plugins. Alone, it shows how.
    "qmm" "[command]", Level, Other => Server::run_qmm_command;
    /// Counts the entities in each sector of the map.
    "sectorlist" "", Level, Other => state::sectorlist;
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
    ENTRIES.iter().find(|entry| name.eq_ignore_ascii_case(entry.name.as_bytes()))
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

/// The name, usage and help of every command, the cvar commands included.
pub fn descriptions() -> impl Iterator<Item = (&'static str, &'static str, &'static str)> {
    let own = ENTRIES.iter().map(|entry| (entry.name, entry.usage, entry.help));
    own.chain(q3_cvar::COMMANDS.iter().map(|command| (command.name, command.usage, command.help)))
}

/// The name of every command.
pub fn names() -> impl Iterator<Item = &'static str> {
    descriptions().map(|(name, ..)| name)
}
