use q3_base::{BString, Vec3};

use crate::bot::{
    AlternativeGoal, AreaContents, AreaInfo, EntityInfo, MoveEvents, PredictedMove, PredictedRoute,
    Presence, RouteEvents, TravelFlags, WaypointKinds,
};
use crate::{Buffer, Contents, Extent, Place, Pointer};

syscalls! {
    /// The bot library: areas, routes and entities.
    pub trait BotNavigationCalls {
        /// Opens an area to routes, closes it with 0, or only asks with -1. Says if it was open.
        300 BOTLIB_AAS_ENABLE_ROUTING_AREA fn enable_area(area: i32, enable: i32) -> bool;
        /// Lists the areas that a box touches, and gives their count.
        301 BOTLIB_AAS_BBOX_AREAS fn areas_in_box(
            min: Vec3, max: Vec3, out: Buffer<'_, i32>) -> i32;
        /// Describes an area, and gives the description's size, or 0 if there is no such area.
        302 BOTLIB_AAS_AREA_INFO fn area_info(area: i32, out: Option<Place<'_, AreaInfo>>) -> i32;
        /// What the library remembers of an entity.
        303 BOTLIB_AAS_ENTITY_INFO fn entity_info(entity: i32, out: Place<'_, EntityInfo>);
        /// Whether bots can move on this map yet.
        304 BOTLIB_AAS_INITIALIZED fn navigation_is_ready() -> bool;
        /// A player's box in a posture.
        305 BOTLIB_AAS_PRESENCE_TYPE_BOUNDING_BOX fn player_size(
            presence: Presence, min: Place<'_, Vec3>, max: Place<'_, Vec3>);
        /// When the current bot frame began, in seconds.
        306 BOTLIB_AAS_TIME fn bot_time() -> f32;
        /// The area at a point, or 0.
        307 BOTLIB_AAS_POINT_AREA_NUM fn area_at(point: Vec3) -> i32;
        /// Lists the areas along a line and, if asked, where it enters each. Gives their count.
        308 BOTLIB_AAS_TRACE_AREAS fn areas_along(
            start: Vec3, end: Vec3, areas: Pointer<'_> = Extent::array::<i32>(4),
            entries: Option<Pointer<'_>> = Extent::array::<Vec3>(4), limit: i32) -> i32;
        /// What is at a point.
        309 BOTLIB_AAS_POINT_CONTENTS fn contents_at(point: Vec3) -> Contents;
        /// The number of the map file's next entity, or 0 after the last.
        310 BOTLIB_AAS_NEXT_BSP_ENTITY fn next_map_entity(after: i32) -> i32;
        /// A key of such an entity, as text. Says if the entity has it.
        311 BOTLIB_AAS_VALUE_FOR_BSP_EPAIR_KEY fn map_entity_text(
            entity: i32, key: BString, out: Buffer<'_>) -> bool;
        /// The same, as a vector.
        312 BOTLIB_AAS_VECTOR_FOR_BSP_EPAIR_KEY fn map_entity_vector(
            entity: i32, key: BString, out: Place<'_, Vec3>) -> bool;
        /// The same, as a float.
        313 BOTLIB_AAS_FLOAT_FOR_BSP_EPAIR_KEY fn map_entity_float(
            entity: i32, key: BString, out: Place<'_, f32>) -> bool;
        /// The same, as an integer.
        314 BOTLIB_AAS_INT_FOR_BSP_EPAIR_KEY fn map_entity_int(
            entity: i32, key: BString, out: Place<'_, i32>) -> bool;
        /// How many links lead out of an area.
        315 BOTLIB_AAS_AREA_REACHABILITY fn area_link_count(area: i32) -> i32;
        /// The travel time between two areas, or 0 if there is no way.
        316 BOTLIB_AAS_AREA_TRAVEL_TIME_TO_GOAL_AREA fn travel_time(
            from: i32, origin: Option<Vec3>, goal: i32, allowed: TravelFlags) -> i32;
        /// Whether a player there would swim.
        317 BOTLIB_AAS_SWIMMING fn is_swimming(origin: Vec3) -> bool;
        /// Simulates a player's movement. False means that it got stuck.
        318 BOTLIB_AAS_PREDICT_CLIENT_MOVEMENT fn predict_move(
            out: Place<'_, PredictedMove>, player: i32, origin: Vec3, presence: Presence,
            on_ground: bool, velocity: Vec3, wish: Vec3, wish_frames: i32, frames: i32,
            frame_time: f32, stop_at: MoveEvents, stop_area: i32, draw: bool) -> bool;
        /// Lists a waypoint on each distinct way to a goal, and gives their count.
        575 BOTLIB_AAS_ALTERNATIVE_ROUTE_GOAL fn alternative_goals(
            origin: Vec3, from: i32, goal_origin: Pointer<'_>, goal: i32, allowed: TravelFlags,
            out: Buffer<'_, AlternativeGoal>, kinds: WaypointKinds) -> i32;
        /// Follows a route. Says if it reached the goal or one of the wanted events.
        576 BOTLIB_AAS_PREDICT_ROUTE fn predict_route(
            out: Place<'_, PredictedRoute>, from: i32, origin: Vec3, goal: i32,
            allowed: TravelFlags, max_links: i32, max_time: i32, stop_at: RouteEvents,
            stop_contents: AreaContents, stop_travel: TravelFlags, stop_area: i32) -> bool;
        /// The place of a point's area among those with links; without a point, their count.
        577 BOTLIB_AAS_POINT_REACHABILITY_AREA_INDEX fn routable_area_index(
            point: Option<Vec3>) -> i32;
    }
}
