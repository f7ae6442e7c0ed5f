//! What the engine asks of the game.

use crate::ClientNum;

/// A call to the game's `vmMain`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each variant describes its fields")]
pub enum GameCall {
    /// Starts a level at `time`; `restart` is set for `map_restart`.
    Init { time: i32, seed: i32, restart: bool },
    /// Ends the level.
    Shutdown { restart: bool },
    /// Asks to admit a client. Returns null, or the text of a refusal.
    ClientConnect { client: ClientNum, first_time: bool, is_bot: bool },
    /// The client enters the world.
    ClientBegin(ClientNum),
    /// The client's userinfo has changed.
    ClientUserinfoChanged(ClientNum),
    /// The client has gone.
    ClientDisconnect(ClientNum),
    /// The client sent the current command.
    ClientCommand(ClientNum),
    /// The client has a new user command.
    ClientThink(ClientNum),
    /// Advances the world to `time`.
    RunFrame { time: i32 },
    /// Offers the current console command. Returns non-zero if the game took it.
    ConsoleCommand,
    /// Lets the bots think.
    BotFrame { time: i32 },
}

impl GameCall {
    /// The number of [`Self::ClientConnect`], the only call that returns a pointer.
    pub const CLIENT_CONNECT: i32 = 2;

    /// The SDK's name for each call, by number.
    pub const NAMES: [&str; 11] = [
        "GAME_INIT",
        "GAME_SHUTDOWN",
        "GAME_CLIENT_CONNECT",
        "GAME_CLIENT_BEGIN",
        "GAME_CLIENT_USERINFO_CHANGED",
        "GAME_CLIENT_DISCONNECT",
        "GAME_CLIENT_COMMAND",
        "GAME_CLIENT_THINK",
        "GAME_RUN_FRAME",
        "GAME_CONSOLE_COMMAND",
        "BOTAI_START_FRAME",
    ];

    /// How many arguments each call has, by number.
    pub const ARGUMENT_COUNTS: [usize; 11] = [3, 1, 3, 1, 1, 1, 1, 1, 1, 0, 1];

    /// The call's number and arguments, as `vmMain` takes them.
    #[inline]
    pub fn encode(self) -> (i32, [i32; 3]) {
        match self {
            Self::Init { time, seed, restart } => (0, [time, seed, restart.into()]),
            Self::Shutdown { restart } => (1, [restart.into(), 0, 0]),
            Self::ClientConnect { client, first_time, is_bot } => {
                (Self::CLIENT_CONNECT, [client.get(), first_time.into(), is_bot.into()])
            }
            Self::ClientBegin(client) => (3, [client.get(), 0, 0]),
            Self::ClientUserinfoChanged(client) => (4, [client.get(), 0, 0]),
            Self::ClientDisconnect(client) => (5, [client.get(), 0, 0]),
            Self::ClientCommand(client) => (6, [client.get(), 0, 0]),
            Self::ClientThink(client) => (7, [client.get(), 0, 0]),
            Self::RunFrame { time } => (8, [time, 0, 0]),
            Self::ConsoleCommand => (9, [0; 3]),
            Self::BotFrame { time } => (10, [time, 0, 0]),
        }
    }
}
