//! Structs for areas, routes, goals, movement and input.
//!
//! Travel times are in hundredths of a second. Area 0 stands for solid matter, or for no area.

use bytemuck::{Pod, Zeroable};
use q3_base::{Bounds, Vec3};

use super::navigation_flags::{
    ActionFlags, AreaContents, AreaFlags, GoalFlags, MoveEvents, MoveFlags, MoveResultFlags,
    Presence, RouteEvents, TravelFlags,
};
use crate::{Contents, Record};

/// Somewhere that a bot wants to be (`bot_goal_t`).
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Goal {
    /// Where it is.
    pub origin: Vec3,
    /// The area from which it is reached.
    pub area: i32,
    /// Its extent around the origin.
    pub size: Bounds,
    /// The entity that it is.
    pub entity: i32,
    /// Its number among the level's items.
    pub number: i32,
    /// What kind of goal it is.
    pub flags: GoalFlags,
    /// Its index in the item configuration.
    pub item: i32,
}

/// What a bot has decided to do this frame (`bot_input_t`).
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct BotInput {
    /// Seconds since it last thought.
    pub think_time: f32,
    /// Which way it moves.
    pub direction: Vec3,
    /// How hard, up to 400.
    pub speed: f32,
    /// Where it looks.
    pub view_angles: Vec3,
    /// Its buttons.
    pub actions: ActionFlags,
    /// The weapon that it wants.
    pub weapon: i32,
}

/// What the game reports about an entity each bot frame (`bot_entitystate_t`).
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct EntityUpdate {
    /// The game's entity type.
    pub kind: i32,
    /// The game's entity flags.
    pub flags: i32,
    /// Where it is.
    pub origin: Vec3,
    /// How it is turned.
    pub angles: Vec3,
    /// A second position, such as the far end of a beam.
    pub old_origin: Vec3,
    /// Its extent around the origin.
    pub size: Bounds,
    /// The rest, which is kept as given.
    pub details: EntityDetails,
}

/// The fields that [`EntityUpdate`] and [`EntityInfo`] both end with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct EntityDetails {
    /// The entity that it stands on.
    pub ground_entity: i32,
    /// Its shape: [`Self::SOLID_BOX`], [`Self::SOLID_MODEL`], or less for none.
    pub solid: i32,
    /// Its model, which for an item says which item.
    pub model: i32,
    /// Its second model.
    pub model2: i32,
    /// Its animation frame.
    pub frame: i32,
    /// Its latest event.
    pub event: i32,
    /// That event's parameter.
    pub event_parameter: i32,
    /// One bit for each power-up.
    pub powerups: i32,
    /// The weapon that it holds or came from.
    pub weapon: i32,
    /// The animation of a player's legs.
    pub legs_animation: i32,
    /// The animation of a player's torso.
    pub torso_animation: i32,
}

impl EntityDetails {
    /// The entity is a box.
    pub const SOLID_BOX: i32 = 2;
    /// The entity is an inline model of the map.
    pub const SOLID_MODEL: i32 = 3;
}

/// What the bot library remembers of an entity (`aas_entityinfo_t`).
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct EntityInfo {
    /// Non-zero if it was reported in this bot frame.
    pub valid: i32,
    /// The game's entity type.
    pub kind: i32,
    /// The game's entity flags.
    pub flags: i32,
    /// When it was last reported.
    pub updated_at: f32,
    /// Seconds between its last two reports.
    pub update_interval: f32,
    /// Its entity number.
    pub number: i32,
    /// Where it is.
    pub origin: Vec3,
    /// How it is turned.
    pub angles: Vec3,
    /// A second position, such as the far end of a beam.
    pub old_origin: Vec3,
    /// Where the report before the last put it.
    pub previous_origin: Vec3,
    /// Its extent around the origin.
    pub size: Bounds,
    /// The rest of the last report.
    pub details: EntityDetails,
}

impl EntityInfo {
    /// The type of something to pick up.
    pub const ITEM: i32 = 2;
    /// The type of a projectile.
    pub const MISSILE: i32 = 3;
    /// The type of a door, lift or platform.
    pub const MOVER: i32 = 4;
}

/// A description of one area (`aas_areainfo_t`).
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct AreaInfo {
    /// What it holds.
    pub contents: AreaContents,
    /// What it is like.
    pub flags: AreaFlags,
    /// The postures that fit in it.
    pub presence: Presence,
    /// Its cluster, or minus its portal number.
    pub cluster: i32,
    /// The box around it.
    pub bounds: Bounds,
    /// Its middle.
    pub centre: Vec3,
}

/// The result of sweeping a player through the areas (`aas_trace_t`).
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct AreaTrace {
    /// Non-zero if the player did not fit at the start.
    pub start_solid: i32,
    /// How much of the line it covered, from 0 to 1.
    pub fraction: f32,
    /// Where it stopped.
    pub end: Vec3,
    /// The entity that stopped it, or 0.
    pub entity: i32,
    /// The last area that it passed through.
    pub last_area: i32,
    /// The area that was too low for it, or 0.
    pub blocking_area: i32,
    /// The number of the plane that stopped it.
    pub plane: i32,
}

/// Where a simulated player ends up (`aas_clientmove_t`).
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct PredictedMove {
    /// Its position.
    pub end: Vec3,
    /// The area there.
    pub area: i32,
    /// Its velocity.
    pub velocity: Vec3,
    /// Its last sweep.
    pub trace: AreaTrace,
    /// Its posture.
    pub presence: Presence,
    /// What ended the simulation early.
    pub event: MoveEvents,
    /// The liquid at its feet, if that was the event.
    pub contents: Contents,
    /// Seconds simulated.
    pub time: f32,
    /// Whole frames simulated.
    pub frames: i32,
}

/// How far a route gets before something of interest happens (`aas_predictroute_t`).
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct PredictedRoute {
    /// Where it stopped.
    pub end: Vec3,
    /// The area there.
    pub area: i32,
    /// Why it stopped.
    pub event: RouteEvents,
    /// What that area holds.
    pub contents: AreaContents,
    /// What the last step needed.
    pub travel: TravelFlags,
    /// Never written by the engine.
    pub unused: i32,
    /// The travel time so far.
    pub time: i32,
}

/// A waypoint on another way to a goal (`aas_altroutegoal_t`).
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct AlternativeGoal {
    /// Where it is.
    pub origin: Vec3,
    /// The area there.
    pub area: i32,
    /// The travel time from the start.
    pub time_from_start: u16,
    /// The travel time on to the goal.
    pub time_to_goal: u16,
    /// How much longer that is than the best route.
    pub extra_time: u16,
    /// Unused.
    pub padding: u16,
}

/// A bot's body, as the game reports it before each move (`bot_initmove_t`).
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct MoveStart {
    /// Where it is.
    pub origin: Vec3,
    /// Its velocity.
    pub velocity: Vec3,
    /// From its origin to its eye.
    pub view_offset: Vec3,
    /// Its entity number.
    pub entity: i32,
    /// Its client number.
    pub client: i32,
    /// Seconds between its thoughts.
    pub think_time: f32,
    /// Its posture.
    pub presence: Presence,
    /// Where it looks.
    pub view_angles: Vec3,
    /// What the game knows about how it is moving.
    pub flags: MoveFlags,
}

/// How a step towards a goal went (`bot_moveresult_t`).
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct MoveResult {
    /// Non-zero if the bot cannot get there.
    pub failure: i32,
    /// Why it waits or failed: one of the constants of this type, or 0.
    pub reason: i32,
    /// Non-zero if an entity is in the way.
    pub blocked: i32,
    /// That entity.
    pub blocking_entity: i32,
    /// The travel type in use, as the navigation file holds it.
    pub travel_type: i32,
    /// What the move asks of the game.
    pub flags: MoveResultFlags,
    /// The weapon that the move needs.
    pub weapon: i32,
    /// Which way the bot moves.
    pub direction: Vec3,
    /// Where it should look.
    pub ideal_view_angles: Vec3,
}

impl MoveResult {
    /// The elevator is not down.
    pub const ELEVATOR_UP: i32 = 1;
    /// The bobbing platform is elsewhere.
    pub const PLATFORM_AWAY: i32 = 2;
    /// The bot is in no area.
    pub const IN_SOLID: i32 = 8;
}

impl Record for Goal {}
impl Record for EntityUpdate {}
impl Record for MoveStart {}

const _: () = {
    assert!(size_of::<Goal>() == 56);
    assert!(size_of::<BotInput>() == 40);
    assert!(size_of::<EntityUpdate>() == 112);
    assert!(size_of::<EntityInfo>() == 140);
    assert!(size_of::<AreaInfo>() == 52);
    assert!(size_of::<PredictedMove>() == 84);
    assert!(size_of::<PredictedRoute>() == 36);
    assert!(size_of::<AlternativeGoal>() == 24);
    assert!(size_of::<MoveStart>() == 68);
    assert!(size_of::<MoveResult>() == 52);
};
