//! Sets of flags for areas, routes, goals, movement and input.
//!
//! Every set keeps bits that it has no name for, because mods and files define their own.

use bytemuck::{Pod, Zeroable};

use crate::{Argument, Arguments, Slot};

macro_rules! flag_sets {
    ($($(#[$doc:meta])* $name:ident { $($flags:tt)* })*) => {$(
        bitflags::bitflags! {
            $(#[$doc])*
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
            #[repr(transparent)]
            pub struct $name: u32 {
                $($flags)*
                const _ = !0;
            }
        }

        impl Argument<'_> for $name {
            const SLOTS: &'static [Slot] = &[Slot::Value];

            #[inline]
            fn decode(call: &impl Arguments, index: usize) -> Option<Self> {
                Some(bytemuck::cast(call.int(index)))
            }
        }
    )*};
}

flag_sets! {
    /// The ways of travel and the surroundings that a bot accepts (`TFL_*`).
    TravelFlags {
        /// A link of no known kind.
        const INVALID = 0x1;
        /// Walking.
        const WALK = 0x2;
        /// Crouching.
        const CROUCH = 0x4;
        /// Jumping onto a barrier.
        const BARRIER_JUMP = 0x8;
        /// Jumping a gap.
        const JUMP = 0x10;
        /// Climbing a ladder.
        const LADDER = 0x20;
        /// Dropping from a ledge.
        const WALK_OFF_LEDGE = 0x80;
        /// Swimming.
        const SWIM = 0x100;
        /// Jumping out of water.
        const WATER_JUMP = 0x200;
        /// Teleporting.
        const TELEPORT = 0x400;
        /// Riding an elevator.
        const ELEVATOR = 0x800;
        /// Jumping with a rocket.
        const ROCKET_JUMP = 0x1000;
        /// Jumping with the BFG.
        const BFG_JUMP = 0x2000;
        /// Using the grappling hook.
        const GRAPPLE = 0x4000;
        /// Jumping twice.
        const DOUBLE_JUMP = 0x8000;
        /// Jumping off a ramp.
        const RAMP_JUMP = 0x1_0000;
        /// Strafe jumping.
        const STRAFE_JUMP = 0x2_0000;
        /// Using a jump pad.
        const JUMP_PAD = 0x4_0000;
        /// Being in air.
        const AIR = 0x8_0000;
        /// Being in water.
        const WATER = 0x10_0000;
        /// Being in slime.
        const SLIME = 0x20_0000;
        /// Being in lava.
        const LAVA = 0x40_0000;
        /// Being where the mapper wants no bots.
        const DO_NOT_ENTER = 0x80_0000;
        /// Riding a bobbing platform.
        const BOBBING_PLATFORM = 0x100_0000;
        /// Being on a bridge.
        const BRIDGE = 0x400_0000;
        /// Going where the first team may not.
        const NOT_TEAM_1 = 0x800_0000;
        /// Going where the second team may not.
        const NOT_TEAM_2 = 0x1000_0000;
    }

    /// Postures (`PRESENCE_*`).
    Presence {
        /// Upright.
        const STANDING = 2;
        /// Crouched.
        const CROUCHING = 4;
    }

    /// What an area holds (`AREACONTENTS_*`).
    AreaContents {
        /// Water.
        const WATER = 0x1;
        /// Lava.
        const LAVA = 0x2;
        /// Slime.
        const SLIME = 0x4;
        /// The border between two clusters.
        const CLUSTER_PORTAL = 0x8;
        /// A teleporter.
        const TELEPORTER = 0x40;
        /// A jump pad.
        const JUMP_PAD = 0x80;
        /// The mapper wants no bots here.
        const DO_NOT_ENTER = 0x100;
        /// A doorway that blocks the view.
        const VIEW_PORTAL = 0x200;
        /// Closed to the first team.
        const NOT_TEAM_1 = 0x800;
        /// Closed to the second team.
        const NOT_TEAM_2 = 0x1000;
    }

    /// What an area is like (`AREA_*`).
    AreaFlags {
        /// It has a floor.
        const GROUNDED = 0x1;
        /// It touches a ladder.
        const LADDER = 0x2;
        /// Players swim in it.
        const LIQUID = 0x4;
        /// Routes avoid it.
        const DISABLED = 0x8;
        /// It lies on a bridge.
        const BRIDGE = 0x10;
    }

    /// What ends a simulated move (`SE_*`).
    MoveEvents {
        /// Being on the ground.
        const HIT_GROUND = 0x1;
        /// Being off the ground.
        const LEAVE_GROUND = 0x2;
        /// Entering water.
        const ENTER_WATER = 0x4;
        /// Entering slime.
        const ENTER_SLIME = 0x8;
        /// Entering lava.
        const ENTER_LAVA = 0x10;
        /// Landing hard enough to hurt.
        const FALL_DAMAGE = 0x20;
        /// Being over a drop.
        const GAP = 0x40;
        /// Touching a jump pad.
        const TOUCH_JUMP_PAD = 0x80;
        /// Touching a teleporter.
        const TOUCH_TELEPORTER = 0x100;
        /// Entering a given area.
        const ENTER_AREA = 0x200;
        /// Landing in a given area.
        const LAND_IN_AREA = 0x400;
        /// Touching a given box.
        const HIT_BOX = 0x800;
        /// Touching the border between two clusters.
        const TOUCH_CLUSTER_PORTAL = 0x1000;
    }

    /// What ends a predicted route (`RSE_*`).
    RouteEvents {
        /// There is no way on.
        const NO_ROUTE = 0x1;
        /// The next step needs given travel flags.
        const USE_TRAVEL = 0x2;
        /// It enters given contents.
        const ENTER_CONTENTS = 0x4;
        /// It enters a given area.
        const ENTER_AREA = 0x8;
    }

    /// Which areas may serve as alternative goals (`ALTROUTEGOAL_*`).
    WaypointKinds {
        /// Every area.
        const ANY = 0x1;
        /// Borders between clusters.
        const CLUSTER_PORTALS = 0x2;
        /// Doorways.
        const VIEW_PORTALS = 0x4;
    }

    /// Kinds of goal (`GFL_*`).
    GoalFlags {
        /// Something to pick up.
        const ITEM = 0x1;
        /// A place to wander to.
        const ROAM = 0x2;
        /// An item that a player dropped.
        const DROPPED = 0x4;
    }

    /// A bot's buttons (`ACTION_*`).
    ActionFlags {
        /// Fire.
        const ATTACK = 0x1;
        /// Use the held item.
        const USE = 0x2;
        /// Come back to life.
        const RESPAWN = 0x8;
        /// Jump.
        const JUMP = 0x10;
        /// Swim or fly up.
        const MOVE_UP = 0x20;
        /// Crouch.
        const CROUCH = 0x80;
        /// Swim or fly down.
        const MOVE_DOWN = 0x100;
        /// Move forward.
        const MOVE_FORWARD = 0x200;
        /// Move back.
        const MOVE_BACK = 0x800;
        /// Move left.
        const MOVE_LEFT = 0x1000;
        /// Move right.
        const MOVE_RIGHT = 0x2000;
        /// Jump in the next server frame.
        const DELAYED_JUMP = 0x8000;
        /// Show the talk balloon.
        const TALK = 0x1_0000;
        /// Taunt.
        const GESTURE = 0x2_0000;
        /// Walk instead of running.
        const WALK = 0x8_0000;
        /// The jump button must be released before it works again.
        const JUMPED_LAST_FRAME = 0x1000_0000;
    }

    /// How a bot is moving (`MFL_*`).
    MoveFlags {
        /// It is jumping onto a barrier.
        const BARRIER_JUMP = 0x1;
        /// It stands on something.
        const ON_GROUND = 0x2;
        /// It swims.
        const SWIMMING = 0x4;
        /// It touches a ladder.
        const AGAINST_LADDER = 0x8;
        /// It is jumping out of water.
        const WATER_JUMP = 0x10;
        /// It has just teleported.
        const TELEPORTED = 0x20;
        /// Its hook is pulling it.
        const GRAPPLE_PULL = 0x40;
        /// It has fired its hook.
        const GRAPPLE_ACTIVE = 0x80;
        /// It has let go of its hook.
        const GRAPPLE_RESET = 0x100;
        /// It wants to walk slowly.
        const WALK = 0x200;
    }

    /// How a bot may move in a given direction (`MOVE_*`).
    MoveStyle {
        /// Upright.
        const WALK = 0x1;
        /// Crouched.
        const CROUCH = 0x2;
        /// With a jump.
        const JUMP = 0x4;
    }

    /// What a move asks of the game, or tells it (`MOVERESULT_*`).
    MoveResultFlags {
        /// The bot needs the ideal view angles to move.
        const VIEW = 0x1;
        /// It needs them to swim.
        const SWIM_VIEW = 0x2;
        /// It is waiting for something.
        const WAITING = 0x4;
        /// The move has set the view itself.
        const VIEW_SET = 0x8;
        /// The move needs a weapon.
        const WEAPON = 0x10;
        /// The bot stands on an entity that is in its way.
        const ON_OBSTACLE = 0x20;
        /// It stands on a bobbing platform.
        const ON_BOBBING_PLATFORM = 0x40;
        /// It stands on an elevator.
        const ON_ELEVATOR = 0x80;
        /// A spot that it avoids lies in its way.
        const BLOCKED_BY_AVOID_SPOT = 0x100;
    }
}
