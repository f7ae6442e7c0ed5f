use q3_abi::syscalls::WorldCalls;
use q3_abi::{Buffer, Contents, GameError, Place, Pointer, Result, Trace};
use q3_base::number::atoi;
use q3_base::text::Escaped;
use q3_base::{BString, Bounds, Tokens, Vec3};
use q3_collision::{Area, Shape, Sweep};

use crate::live::Live;
use crate::world::{Entity, GameData};

/// A missing corner is the origin, so two make a point.
fn size(min: Option<Vec3>, max: Option<Vec3>) -> Bounds {
    Bounds::new(min.unwrap_or_default(), max.unwrap_or_default())
}

impl WorldCalls for Live<'_> {
    fn locate_game_data(
        &mut self,
        entities: Pointer<'_>,
        entity_count: i32,
        entity_size: i32,
        players: Pointer<'_>,
        player_size: i32,
    ) -> Result {
        self.level.world.data =
            GameData::locate(entities, entity_count, entity_size, players, player_size)?;
        Ok(())
    }

    fn set_inline_model(&mut self, entity: Entity<'_>, name: BString) -> Result {
        let index = name.strip_prefix(b"*").ok_or_else(|| {
            GameError::new(format_args!("\"{}\" is not one of the map's models", Escaped(&name)))
        })?;
        self.level.world.set_inline_model(entity, atoi(index))
    }

    fn trace_box(
        &mut self,
        out: Place<'_, Trace>,
        start: Vec3,
        min: Option<Vec3>,
        max: Option<Vec3>,
        end: Vec3,
        ignore: i32,
        mask: Contents,
    ) -> Result {
        let sweep = Sweep { start, end, size: size(min, max), mask, shape: Shape::Box };
        self.level.world.trace(&sweep, ignore).map(|trace| out.set(trace))
    }

    fn trace_capsule(
        &mut self,
        out: Place<'_, Trace>,
        start: Vec3,
        min: Option<Vec3>,
        max: Option<Vec3>,
        end: Vec3,
        ignore: i32,
        mask: Contents,
    ) -> Result {
        let sweep = Sweep { start, end, size: size(min, max), mask, shape: Shape::Capsule };
        self.level.world.trace(&sweep, ignore).map(|trace| out.set(trace))
    }

    fn point_contents(&mut self, point: Vec3, ignore: i32) -> Result<Contents> {
        self.level.world.contents(point, ignore)
    }

    fn may_see(&mut self, from: Vec3, to: Vec3) -> Result<bool> {
        Ok(self.level.world.may_see(from, to, false))
    }

    fn may_see_through_doors(&mut self, from: Vec3, to: Vec3) -> Result<bool> {
        Ok(self.level.world.may_see(from, to, true))
    }

    fn adjust_portal(&mut self, entity: Entity<'_>, open: bool) -> Result {
        self.level.world.adjust_portal(entity, open)
    }

    fn areas_connected(&mut self, first: i32, second: i32) -> Result<bool> {
        let area = |number| u8::try_from(number).ok().map(Area);
        Ok(self.level.world.portals.connected(area(first), area(second)))
    }

    fn link_entity(&mut self, entity: Entity<'_>) -> Result {
        self.level.world.link(entity)
    }

    fn unlink_entity(&mut self, entity: Entity<'_>) -> Result {
        self.level.world.unlink(entity)
    }

    fn entities_in_box(&mut self, min: Vec3, max: Vec3, out: Buffer<'_, i32>) -> Result<i32> {
        Ok(self.level.world.list_touching(Bounds::new(min, max), out) as i32)
    }

    fn box_touches(&mut self, min: Vec3, max: Vec3, entity: Entity<'_>) -> Result<bool> {
        self.level.world.touches(Bounds::new(min, max), Shape::Box, entity)
    }

    fn capsule_touches(&mut self, min: Vec3, max: Vec3, entity: Entity<'_>) -> Result<bool> {
        self.level.world.touches(Bounds::new(min, max), Shape::Capsule, entity)
    }

    fn entity_token(&mut self, out: Buffer<'_>) -> Result<bool> {
        let level = &mut *self.level;
        let text = level.world.map.entity_text();
        let mut tokens = Tokens::new(&text[level.entity_text_read..]);
        let token = tokens.next();
        level.entity_text_read = text.len() - tokens.rest().len();
        out.set_text(token.unwrap_or_default());
        Ok(token.is_some())
    }

    fn snap_vector(&mut self, vector: Place<'_, Vec3>) -> Result {
        vector.set(vector.get().map(snap));
        Ok(())
    }
}

/// Rounds as clients do, through a 32-bit integer: zero loses its sign, and what does not fit
/// becomes the lowest one.
fn snap(value: f32) -> f32 {
    const LIMIT: f32 = -(i32::MIN as f32);
    if value.abs() < LIMIT { value.round_ties_even() + 0.0 } else { -LIMIT }
}
