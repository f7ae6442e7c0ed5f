//! The calls for areas, routes and the map's entities.

use std::collections::BTreeSet;

use q3_abi::bot::{
    AlternativeGoal, AreaContents, AreaInfo, EntityInfo, MoveEvents, PredictedMove, PredictedRoute,
    Presence, RouteEvents, TravelFlags, WaypointKinds,
};
use q3_abi::syscalls::BotNavigationCalls;
use q3_abi::{Buffer, Contents, EntityNum, Place, Pointer, Result};
use q3_base::{BString, Bounds, Vec3};
use q3_botlib::navigation::{
    AreaNum, MapEntity, MoveQuery, RouteQuery, TravelKind, is_swimming, player_size,
};

use crate::{Bots, Context, Engine};

impl Bots {
    /// The kinds of travel that the loaded map's links use.
    pub fn travel_offered(&self) -> BTreeSet<TravelKind> {
        self.navigation.travel_offered()
    }

    /// The kinds of link that bots have travelled since the library was set up.
    pub fn travel_used(&self) -> BTreeSet<TravelKind> {
        self.movement.travel_used()
    }
}

impl<E> Context<'_, E> {
    /// Gives `write` a key of one of the map's entities, or the default, and says which it was.
    fn read_key<'a, T: Default>(
        &'a self,
        entity: i32,
        read: impl FnOnce(MapEntity<'a>) -> Option<T>,
        write: impl FnOnce(T),
    ) -> Result<bool> {
        let value = self.bots.navigation.map_entities().get(entity).and_then(read);
        let found = value.is_some();
        write(value.unwrap_or_default());
        Ok(found)
    }
}

impl<E: Engine> BotNavigationCalls for Context<'_, E> {
    fn navigation_is_ready(&mut self) -> Result<bool> {
        Ok(self.bots.navigation.is_ready())
    }

    fn bot_time(&mut self) -> Result<f32> {
        Ok(self.bots.navigation.time())
    }

    fn player_size(
        &mut self,
        presence: Presence,
        min: Place<'_, Vec3>,
        max: Place<'_, Vec3>,
    ) -> Result {
        let size = player_size(presence);
        min.set(size.min);
        max.set(size.max);
        Ok(())
    }

    fn contents_at(&mut self, point: Vec3) -> Result<Contents> {
        Ok(self.engine.point_contents(point))
    }

    fn is_swimming(&mut self, origin: Vec3) -> Result<bool> {
        Ok(is_swimming(self.engine, origin))
    }

    fn entity_info(&mut self, number: i32, out: Place<'_, EntityInfo>) -> Result {
        // id's game asks about its enemy even when it has none, so this is no cause for a warning.
        let entity = EntityNum::new(number);
        out.set(entity.map(|entity| self.bots.navigation.entity(entity)).unwrap_or_default());
        Ok(())
    }

    fn next_map_entity(&mut self, after: i32) -> Result<i32> {
        let next = after.saturating_add(1);
        Ok(self.bots.navigation.map_entities().get(next).map_or(0, |_| next))
    }

    fn map_entity_text(&mut self, entity: i32, key: BString, out: Buffer<'_>) -> Result<bool> {
        self.read_key(entity, |entity| entity.text(key), |text| out.set_text(text))
    }

    fn map_entity_vector(
        &mut self,
        entity: i32,
        key: BString,
        out: Place<'_, Vec3>,
    ) -> Result<bool> {
        self.read_key(entity, |entity| entity.vector(key), |vector| out.set(vector))
    }

    fn map_entity_float(&mut self, entity: i32, key: BString, out: Place<'_, f32>) -> Result<bool> {
        self.read_key(entity, |entity| entity.float(key), |float| out.set(float))
    }

    fn map_entity_int(&mut self, entity: i32, key: BString, out: Place<'_, i32>) -> Result<bool> {
        self.read_key(entity, |entity| entity.int(key), |int| out.set(int))
    }

    fn area_at(&mut self, point: Vec3) -> Result<i32> {
        Ok(self.bots.navigation.area_at(point).get())
    }

    fn area_info(&mut self, area: i32, out: Option<Place<'_, AreaInfo>>) -> Result<i32> {
        let Some((out, info)) = out.zip(self.bots.navigation.area_info(AreaNum::new(area))) else {
            return Ok(0);
        };
        out.set(info);
        Ok(size_of::<AreaInfo>() as i32)
    }

    fn area_link_count(&mut self, area: i32) -> Result<i32> {
        Ok(self.bots.navigation.area(AreaNum::new(area)).links().len() as i32)
    }

    fn routable_area_index(&mut self, point: Option<Vec3>) -> Result<i32> {
        let navigation = &self.bots.navigation;
        Ok(match point {
            Some(point) => navigation.routable_area_index(point).unwrap_or(0),
            None => navigation.routable_area_count(),
        } as i32)
    }

    fn areas_in_box(&mut self, min: Vec3, max: Vec3, out: Buffer<'_, i32>) -> Result<i32> {
        let areas = self.bots.navigation.areas_in_box(Bounds::new(min, max));
        Ok(out.fill(areas.into_iter().map(AreaNum::get)) as i32)
    }

    fn areas_along(
        &mut self,
        start: Vec3,
        end: Vec3,
        areas: Pointer<'_>,
        entries: Option<Pointer<'_>>,
        limit: i32,
    ) -> Result<i32> {
        let areas = areas.array::<i32>(limit)?;
        let found = self.bots.navigation.areas_along(start, end, areas.capacity());
        // Games may read the first area without looking at the count.
        areas.fill([AreaNum::NONE.get()]);
        if let Some(entries) = entries {
            entries.array(limit)?.fill(found.iter().map(|&(_, entry)| entry));
        }
        Ok(areas.fill(found.iter().map(|(area, _)| area.get())) as i32)
    }

    fn enable_area(&mut self, area: i32, enable: i32) -> Result<bool> {
        let (navigation, area) = (&mut self.bots.navigation, AreaNum::new(area));
        let was_enabled = navigation.is_enabled(area);
        if enable >= 0 {
            navigation.set_enabled(area, enable > 0);
        }
        Ok(was_enabled)
    }

    fn travel_time(
        &mut self,
        from: i32,
        origin: Option<Vec3>,
        goal: i32,
        allowed: TravelFlags,
    ) -> Result<i32> {
        let (from, goal) = (AreaNum::new(from), AreaNum::new(goal));
        Ok(self.bots.navigation.travel_time(from, origin, goal, allowed).unwrap_or(0))
    }

    fn alternative_goals(
        &mut self,
        origin: Vec3,
        from: i32,
        _goal_origin: Pointer<'_>,
        goal: i32,
        allowed: TravelFlags,
        out: Buffer<'_, AlternativeGoal>,
        kinds: WaypointKinds,
    ) -> Result<i32> {
        let (from, goal) = (AreaNum::new(from), AreaNum::new(goal));
        Ok(out.fill(self.bots.navigation.alternative_goals(from, origin, goal, allowed, kinds))
            as i32)
    }

    fn predict_route(
        &mut self,
        out: Place<'_, PredictedRoute>,
        from: i32,
        origin: Vec3,
        goal: i32,
        allowed: TravelFlags,
        max_links: i32,
        max_time: i32,
        stop_at: RouteEvents,
        stop_contents: AreaContents,
        stop_travel: TravelFlags,
        stop_area: i32,
    ) -> Result<bool> {
        let [from, goal, stop_area] = [from, goal, stop_area].map(AreaNum::new);
        let (route, arrived) = self.bots.navigation.predict_route(&RouteQuery {
            from,
            origin,
            goal,
            allowed,
            max_links,
            max_time,
            stop_at,
            stop_contents,
            stop_travel,
            stop_area,
        });
        out.set(PredictedRoute { unused: out.get().unused, ..route });
        Ok(arrived)
    }

    fn predict_move(
        &mut self,
        out: Place<'_, PredictedMove>,
        player: i32,
        origin: Vec3,
        presence: Presence,
        on_ground: bool,
        velocity: Vec3,
        wish: Vec3,
        wish_frames: i32,
        frames: i32,
        frame_time: f32,
        stop_at: MoveEvents,
        stop_area: i32,
        _draw: bool,
    ) -> Result<bool> {
        let query = MoveQuery {
            player,
            origin,
            presence,
            on_ground,
            velocity,
            wish,
            wish_frames,
            frames,
            frame_time,
            stop_at,
            stop_area: AreaNum::new(stop_area),
            stop_box: None,
        };
        let outcome = self.bots.navigation.predict_move(self.engine, &query);
        out.set(outcome.unwrap_or_default());
        Ok(outcome.is_some())
    }
}
