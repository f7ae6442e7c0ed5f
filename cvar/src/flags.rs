//! What is special about a cvar. The low bits are the ones that game modules pass.

bitflags::bitflags! {
    /// A cvar's flags.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Flags: u32 {
        /// Saved when it changes.
        const ARCHIVE = 0x1;
        /// Part of the userinfo string.
        const USERINFO = 0x2;
        /// Sent to players and server browsers.
        const SERVERINFO = 0x4;
        /// Copied to each player's client.
        const SYSTEMINFO = 0x8;
        /// The operator can set it only during start-up.
        const COMMAND_LINE = 0x10;
        /// The operator's new value waits for a restart.
        const LATCHED = 0x20;
        /// Only the server and the game can change it.
        const READ_ONLY = 0x40;
        /// Marks a value as not worth saving. It has no effect.
        const TEMPORARY = 0x100;
        /// The operator can change it only while cheats are on.
        const CHEAT = 0x200;
        /// Keeps its value through `cvar_restart`.
        const NO_RESTART = 0x400;
        /// A mod cannot change it, not even with console text.
        const PROTECTED = 0x2000;

        /// Only the server can change it.
        const SERVER_OWNED = 1 << 16 | Self::READ_ONLY.bits() | Self::PROTECTED.bits();
        /// A mod can neither read nor change it, and rcon cannot change it.
        const HIDDEN = 1 << 17 | Self::PROTECTED.bits();
        /// Never shown in output or info strings.
        const SECRET = 1 << 18;
        /// The operator can change it only in developer mode.
        const DEVELOPER = 1 << 19;
        /// When saved, it is kept once for the host instead of once per game.
        const PER_HOST = 1 << 20;
        /// It has been used by the time that any config is read, as paths have.
        const BEFORE_CONFIGS = 1 << 23 | Self::COMMAND_LINE.bits() | Self::PROTECTED.bits();
        /// This setting says whether cheats are on.
        const ENABLES_CHEATS = 1 << 21;
        /// This setting says whether developer mode is on.
        const ENABLES_DEVELOPER = 1 << 22;
    }
}

impl Flags {
    /// The flags that a game module may ask for, out of the bits that it passed.
    pub(crate) fn from_game(bits: i32) -> Self {
        let open_to_games = Self::NO_RESTART.bits() * 2 - 1;
        let mut flags = Self::from_bits_truncate(bits.cast_unsigned() & open_to_games);
        // id's own game asks for both, but a read-only value could never be loaded again.
        if flags.contains(Self::ARCHIVE) {
            flags.remove(Self::READ_ONLY);
        }
        flags
    }
}
