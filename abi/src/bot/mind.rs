//! Structs for scripts, chat and weapons.

use bytemuck::{Pod, Zeroable};
use q3_base::{BString, Vec3};

use crate::{Argument, Arguments, Extent, Record, Slot};

/// The size of a chat message, with its NUL.
pub const CHAT_MESSAGE_SIZE: usize = 256;
/// How many variables a chat line or a match template can have.
pub const CHAT_VARIABLES: usize = 8;

/// What the library's set-up and loading calls answer (`BLERR_*`).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// It worked.
    Done = 0,
    /// The library has not been set up.
    NotSetUp = 1,
    /// There is no such entity.
    BadEntity = 2,
    /// The map's navigation file is missing or unreadable.
    NoNavigationFile = 4,
    /// The file is not a navigation file.
    NotNavigation = 5,
    /// The navigation file has an unknown version, or belongs to another build of the map.
    StaleNavigation = 6,
    /// The navigation file is damaged.
    CorruptNavigation = 7,
    /// A bot's chat file did not load.
    BadChat = 8,
    /// A bot's item weights did not load.
    BadItemWeights = 9,
    /// The list of items did not load.
    BadItems = 10,
    /// A bot's weapon weights did not load.
    BadWeaponWeights = 11,
    /// The list of weapons did not load.
    BadWeapons = 12,
}

/// What a bot carries and knows, in slots that the game and its weight files agree on.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Inventory(pub [i32; 256]);

impl Record for Inventory {}

/// One token of a script that the game reads (`pc_token_t`).
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct ScriptToken {
    /// One of the constants below.
    pub kind: i32,
    /// A number's notation, which punctuation mark it is, or else its length.
    pub subtype: i32,
    /// A number as an integer.
    pub int: i32,
    /// A number as a float.
    pub float: f32,
    /// Its text. A string has no quotes.
    pub text: [u8; 1024],
}

impl ScriptToken {
    /// Text in double quotes.
    pub const STRING: i32 = 1;
    /// Text in single quotes.
    pub const LITERAL: i32 = 2;
    /// A number without a sign.
    pub const NUMBER: i32 = 3;
    /// A name.
    pub const NAME: i32 = 4;
    /// A punctuation mark.
    pub const PUNCTUATION: i32 = 5;
}

/// Something that a bot has heard (`bot_consolemessage_t`).
///
/// The game's struct goes on with two pointers, of 4 or 8 bytes. It never reads them, so they are
/// left out and left alone, and one layout serves both bytecode and native code.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct ConsoleMessage {
    /// What to remove it by. It is never 0.
    pub id: i32,
    /// When it was heard, in seconds.
    pub time: f32,
    /// The game's number for chat or for other text.
    pub kind: i32,
    /// The text.
    pub text: [u8; CHAT_MESSAGE_SIZE],
}

/// The text for each variable of a chat line. The game passes eight strings, any of them null.
#[derive(Clone, Debug, Default)]
pub struct ChatVariables(pub [Option<BString>; CHAT_VARIABLES]);

impl Argument<'_> for ChatVariables {
    const SLOTS: &'static [Slot] = &[Slot::Pointer; CHAT_VARIABLES];
    const EXTENT: Extent = Extent::Text;

    fn decode(call: &impl Arguments, index: usize) -> Option<Self> {
        Some(Self(std::array::from_fn(|offset| BString::decode(call, index + offset))))
    }
}

/// A message taken apart by a template (`bot_match_t`).
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct ChatMatch {
    /// The message.
    pub text: [u8; CHAT_MESSAGE_SIZE],
    /// The template's kind of message.
    pub kind: i32,
    /// The template's flags.
    pub subtype: i32,
    /// Where its variables are.
    pub variables: [MatchVariable; CHAT_VARIABLES],
}

impl Record for ChatMatch {}

/// A stretch of a matched message (`bot_matchvariable_t`).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct MatchVariable {
    /// Where it starts.
    pub offset: u8,
    /// Unused.
    pub padding: [u8; 3],
    /// How long it is.
    pub length: i32,
}

impl MatchVariable {
    /// A variable that the template lacks. The game reads its offset as -1.
    pub const UNSET: Self = Self { offset: u8::MAX, padding: [0; 3], length: 0 };
}

/// What a weapon fires (`projectileinfo_t`).
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct ProjectileInfo {
    /// The name that weapons know it by.
    pub name: [u8; 80],
    /// Its model.
    pub model: [u8; 80],
    /// `PFL_*`
    pub flags: i32,
    /// How much gravity acts on it, from 0 to 1.
    pub gravity: f32,
    /// The damage of a hit.
    pub damage: i32,
    /// The reach of its splash.
    pub radius: f32,
    /// The damage to all who can see it.
    pub damage_in_sight: i32,
    /// `DAMAGETYPE_*`
    pub damage_kinds: i32,
    /// The health that its owner gains.
    pub healing: i32,
    /// How hard it pushes.
    pub push: f32,
    /// Seconds until it explodes.
    pub fuse_time: f32,
    /// How much it bounces.
    pub bounce: f32,
    /// How much a bounce slows it.
    pub bounce_friction: f32,
    /// The speed below which it stops bouncing.
    pub bounce_stop: f32,
}

/// A weapon (`weaponinfo_t`).
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct WeaponInfo {
    /// Non-zero if there is such a weapon.
    pub valid: i32,
    /// The game's number for it.
    pub number: i32,
    /// The name that weight files know it by.
    pub name: [u8; 80],
    /// Its model.
    pub model: [u8; 80],
    /// Its level, for games that upgrade weapons.
    pub level: i32,
    /// Its slot in the inventory.
    pub inventory_slot: i32,
    /// `WFL_*`
    pub flags: i32,
    /// The name of what it fires.
    pub projectile_name: [u8; 80],
    /// How many of those a shot has.
    pub projectile_count: i32,
    /// Degrees of spread to each side.
    pub horizontal_spread: f32,
    /// Degrees of spread up and down.
    pub vertical_spread: f32,
    /// The projectile's speed, or 0 if it hits at once.
    pub speed: f32,
    /// The projectile's acceleration.
    pub acceleration: f32,
    /// The kick that a shot gives its owner.
    pub recoil: Vec3,
    /// Where a shot starts, from the eye.
    pub offset: Vec3,
    /// Where a shot goes, from the view angles.
    pub angle_offset: Vec3,
    /// Speed added upwards.
    pub extra_upward_speed: f32,
    /// The ammunition that a shot uses.
    pub ammo_per_shot: i32,
    /// The ammunition's slot in the inventory.
    pub ammo_slot: i32,
    /// Seconds to raise it.
    pub raise_time: f32,
    /// Seconds between shots.
    pub reload_time: f32,
    /// Seconds before the first shot.
    pub spin_up_time: f32,
    /// Seconds until it stops firing.
    pub spin_down_time: f32,
    /// What it fires.
    pub projectile: ProjectileInfo,
}

const _: () = assert!(size_of::<ChatMatch>() == 328 && size_of::<WeaponInfo>() == 552);
