//! What can be learned from a game's file without running it.

use q3_base::{BString, ByteSlice};

/// The bytecode that ends `trap_GetUsercmd(client, &entity->client->pers.cmd)`: add, pass as the
/// second argument, and make syscall 36.
const GET_USERCMD: [u8; 9] = [0x26, 0x21, 0x0c, 0x08, 0xdb, 0xff, 0xff, 0xff, 0x05];
/// From the point release on, a game's own fields start this far into an entity and into a player.
const SHARED_ENTITY_LEN: i32 = 516;
const PLAYER_STATE_LEN: i32 = 468;

/// Whether bytecode was built for the smaller entities and players of the first releases.
///
/// No header says so. But every game asks for a player's input in the same statement, whose two
/// offsets lie beyond the structs that the game shares with the server.
pub fn predates_point_release(bytecode: &[u8]) -> bool {
    let int = |bytes: [u8; 4]| i32::from_le_bytes(bytes);
    bytecode.find_iter(&GET_USERCMD).any(|at| match bytecode[..at] {
        // Push the first offset, add, load, and push the second.
        [.., 0x08, a, b, c, d, 0x26, 0x1d, 0x08, e, f, g, h] => {
            (1..SHARED_ENTITY_LEN).contains(&int([a, b, c, d]))
                && (1..PLAYER_STATE_LEN).contains(&int([e, f, g, h]))
        }
        _ => false,
    })
}

/// The strings in a game that could be the names of its cvars and commands.
#[derive(Default)]
pub struct Vocabulary(Vec<BString>);

impl Vocabulary {
    /// Reads a QVM or a library.
    pub fn of(file: &[u8]) -> Self {
        let is_name = |text: &&[u8]| {
            (3..64).contains(&text.len())
                && text.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_')
        };
        Self(file.split(|&byte| byte == 0).filter(is_name).map(BString::from).collect())
    }

    /// Whether the game may know `name`. A linker keeps one string as the end of a longer one.
    pub fn has(&self, name: &[u8]) -> bool {
        self.0.iter().any(|word| {
            word.eq_ignore_ascii_case(name)
                || name.contains(&b'_') && q3_base::text::ends_with_folded(word, name)
        })
    }

    /// The likely cvar that `name` is a typo of. Most strings are not cvars, so it must have the same
    /// prefix, such as `g_`. Games make up numbered names as they need them, so those are no typos.
    pub fn nearest_setting(&self, name: &[u8]) -> Option<BString> {
        let end = name.find_byte(b'_').filter(|at| (1..=8).contains(at))?;
        let prefix = name[..=end].to_ascii_lowercase();
        let kin = self.0.iter().filter(|word| word.starts_with(&prefix));
        q3_cvar::nearest(name, kin).filter(|_| !name.iter().any(u8::is_ascii_digit)).cloned()
    }
}
