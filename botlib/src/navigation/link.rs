//! A way from one area into another. id's tools call it a reachability.

use std::collections::BTreeSet;

use q3_abi::bot::TravelFlags;
use q3_base::Vec3;

use super::file::{File, LinkRecord};
use super::{AreaNum, LoadError};

/// A link's number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LinkNum(pub(super) u32);

impl LinkNum {
    #[inline]
    pub(super) const fn index(self) -> usize {
        self.0 as usize
    }
}

/// How a link is travelled. Each value is the travel type's number in the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum TravelKind {
    /// A type that no bot knows.
    Invalid = 1,
    /// Walking.
    Walk,
    /// Walking crouched.
    Crouch,
    /// Jumping onto something waist-high.
    BarrierJump,
    /// Jumping a gap.
    Jump,
    /// Climbing.
    Ladder,
    /// Dropping from an edge.
    WalkOffLedge,
    /// Swimming.
    Swim,
    /// Jumping from water onto land.
    WaterJump,
    /// Walking into a teleporter.
    Teleport,
    /// Riding a lift that rises when stepped on.
    Elevator,
    /// Jumping with a rocket's blast.
    RocketJump,
    /// Jumping with the BFG's blast.
    BfgJump,
    /// Being pulled by the hook.
    Grapple,
    /// Reserved by the format; the compiler never makes it.
    DoubleJump,
    /// Reserved likewise.
    RampJump,
    /// Reserved likewise.
    StrafeJump,
    /// Being thrown by a jump pad.
    JumpPad,
    /// Riding a platform that swings to and fro by itself.
    BobbingPlatform,
}

impl TravelKind {
    /// Each kind in the order of its number, with the flag that allows it.
    const ALL: [(Self, TravelFlags); 19] = [
        (Self::Invalid, TravelFlags::INVALID),
        (Self::Walk, TravelFlags::WALK),
        (Self::Crouch, TravelFlags::CROUCH),
        (Self::BarrierJump, TravelFlags::BARRIER_JUMP),
        (Self::Jump, TravelFlags::JUMP),
        (Self::Ladder, TravelFlags::LADDER),
        (Self::WalkOffLedge, TravelFlags::WALK_OFF_LEDGE),
        (Self::Swim, TravelFlags::SWIM),
        (Self::WaterJump, TravelFlags::WATER_JUMP),
        (Self::Teleport, TravelFlags::TELEPORT),
        (Self::Elevator, TravelFlags::ELEVATOR),
        (Self::RocketJump, TravelFlags::ROCKET_JUMP),
        (Self::BfgJump, TravelFlags::BFG_JUMP),
        (Self::Grapple, TravelFlags::GRAPPLE),
        (Self::DoubleJump, TravelFlags::DOUBLE_JUMP),
        (Self::RampJump, TravelFlags::RAMP_JUMP),
        (Self::StrafeJump, TravelFlags::STRAFE_JUMP),
        (Self::JumpPad, TravelFlags::JUMP_PAD),
        (Self::BobbingPlatform, TravelFlags::BOBBING_PLATFORM),
    ];

    fn from_number(number: i32) -> Self {
        Self::ALL.get((number as usize).wrapping_sub(1)).map_or(Self::Invalid, |&(kind, _)| kind)
    }

    /// The flag that allows it.
    pub const fn flag(self) -> TravelFlags {
        Self::ALL[self as usize - 1].1
    }

    /// The kinds that `flags` allows.
    pub fn all_in(flags: TravelFlags) -> BTreeSet<Self> {
        Self::ALL.iter().filter(|(_, flag)| flags.contains(*flag)).map(|&(kind, _)| kind).collect()
    }

    /// Whether the bot rides a moving entity.
    pub const fn is_ride(self) -> bool {
        matches!(self, Self::Elevator | Self::BobbingPlatform)
    }
}

/// A way from one area into another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Link {
    /// Its number.
    pub number: LinkNum,
    /// The area that it leads to.
    pub to: AreaNum,
    /// Where it begins.
    pub start: Vec3,
    /// Where it ends.
    pub end: Vec3,
    /// How it is travelled.
    pub kind: TravelKind,
    /// What a bot must accept to use it.
    pub needs: TravelFlags,
    /// The kind and the teams that it is closed to, as the file and the game write them.
    pub travel_type: i32,
    /// Its travel time.
    pub time: u16,
    /// A ride keeps its mover's description where other links name a face and an edge.
    mover: [i32; 2],
}

impl Link {
    const KIND_MASK: i32 = 0xff_ffff;
    const NOT_TEAM_1: i32 = 1 << 24;
    const NOT_TEAM_2: i32 = 1 << 25;

    pub(super) fn read(
        file: &File<'_>,
        number: LinkNum,
        record: LinkRecord,
    ) -> Result<Self, LoadError> {
        let LinkRecord { to, face, edge, start, end, travel_type, time, .. } = record;
        file.areas.index(to)?;
        let kind = TravelKind::from_number(travel_type & Self::KIND_MASK);
        let mut needs = kind.flag();
        needs.set(TravelFlags::NOT_TEAM_1, travel_type & Self::NOT_TEAM_1 != 0);
        needs.set(TravelFlags::NOT_TEAM_2, travel_type & Self::NOT_TEAM_2 != 0);
        let (to, mover) = (AreaNum::new(to), [face, edge]);
        Ok(Self { number, to, start, end, kind, needs, travel_type, time, mover })
    }

    /// The inline model of the mover that a ride uses.
    pub fn model(&self) -> i32 {
        self.mover[0] & 0xffff
    }

    /// The axis along which a bobbing platform swings, and the coordinates of the platform's middle
    /// when the bot should board and when it should leave.
    pub fn swing(&self) -> (usize, [f32; 2]) {
        let [spawn_flags, stops] = [self.mover[0] >> 16, self.mover[1]];
        let axis = spawn_flags.trailing_zeros().min(2) as usize;
        (axis, [(stops >> 16) as i16, stops as i16].map(f32::from))
    }
}
