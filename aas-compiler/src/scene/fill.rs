//! What a place is to a player whose origin is there.

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
    pub struct Traits: u16 {
        /// No player fits.
        const SOLID = 1 << 0;
        /// Only a crouching player fits.
        const LOW = 1 << 1;
        /// The player swims, in whichever liquid.
        const DEEP = 1 << 2;
        const WATER = 1 << 3;
        const SLIME = 1 << 4;
        /// Lava, or a trigger that hurts: the file has one mark for both.
        const LAVA = 1 << 5;
        const DO_NOT_ENTER = 1 << 6;
        const CLUSTER_PORTAL = 1 << 7;
        const NOT_TEAM_1 = 1 << 8;
        const NOT_TEAM_2 = 1 << 9;
        const JUMP_PAD = 1 << 10;
        const TELEPORTER = 1 << 11;
        const LADDER = 1 << 12;
        /// A door that does not open by itself.
        const GATE = 1 << 13;

        const HARMFUL = Self::SLIME.bits() | Self::LAVA.bits();
        /// Where the game takes the player away.
        const TRIGGER = Self::JUMP_PAD.bits() | Self::TELEPORTER.bits();
        const DEVICE = Self::TRIGGER.bits() | Self::LADDER.bits();
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Fill {
    pub traits: Traits,
    /// The number of the jump pad, teleporter or ladder that is here.
    pub device: Option<u16>,
    /// The model of a door that is here and is opened from elsewhere, or 0.
    pub door: u8,
}

impl Fill {
    pub const AIR: Self = Self { traits: Traits::empty(), device: None, door: 0 };
    pub const SOLID: Self = Self { traits: Traits::SOLID, ..Self::AIR };

    /// Whether it has any of these traits.
    #[inline]
    pub fn is(self, traits: Traits) -> bool {
        self.traits.intersects(traits)
    }

    /// What is where both are. Of two devices a teleporter counts, and else a jump pad.
    pub fn with(self, other: Self) -> Self {
        let traits = self.traits | other.traits;
        if traits.contains(Traits::SOLID) {
            return Self::SOLID;
        }
        let rank = |it: &Self| (it.is(Traits::TELEPORTER), it.is(Traits::JUMP_PAD), it.device);
        let first = std::cmp::max_by_key(self, other, rank);
        Self {
            traits: (traits - Traits::DEVICE) | (first.traits & Traits::DEVICE),
            device: first.device,
            door: self.door.max(other.door),
        }
    }
}

impl From<Traits> for Fill {
    fn from(traits: Traits) -> Self {
        Self { traits, ..Self::AIR }
    }
}
