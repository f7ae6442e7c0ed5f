//! The items on the map: where each lies, from which area it is picked up, and which entity it is.

use q3_abi::Contents;
use q3_abi::bot::{EntityInfo, Goal, GoalFlags};
use q3_base::text::Escaped;
use q3_base::{Bounds, Vec3};

use super::Catalogue;
use super::catalogue::ItemKind;
use crate::Variables;
use crate::navigation::{AreaNum, MapEntity, Navigation, OBSTACLES, drop_to_floor};
use crate::world::World;

/// How many items bots know of, unless the game sets `max_levelitems`. It is ioquake3's figure.
const USUAL_ITEM_LIMIT: f32 = 256.0;
/// The most that the game may ask for. Each needs an entity, and there are 1,024 of those.
const MAX_ITEMS: usize = 4096;
/// The spawn flag of an item that hangs in the air.
const SUSPENDED: i32 = 1;
/// How far an entity may be from where the map puts an item, and still be that item.
const SAME_PLACE: f32 = 30.0;
/// Seconds for which a dropped item lies before the game removes it.
const DROPPED_LIFETIME: f32 = 30.0;

/// Every item that bots know of.
#[derive(Debug, Default)]
pub struct Items {
    catalogue: Catalogue,
    /// The key by which a map leaves an item out of the game type being played.
    absence_key: &'static str,
    limit: usize,
    /// Oldest first. Searches run from the newest, as in ioquake3.
    all: Vec<Item>,
    /// How many the map itself has. Dropped ones are numbered after those.
    placed: i32,
}

#[derive(Debug, Default)]
pub(super) struct Item {
    pub number: i32,
    /// Its place in the catalogue.
    pub kind: usize,
    origin: Vec3,
    /// The area from which it is picked up, and the spot there.
    pub approach: (AreaNum, Vec3),
    entity: Option<i32>,
    pub source: Source,
    /// The map leaves it out of this game type.
    is_absent: bool,
    /// The map tells bots to leave it alone.
    is_off_limits: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Source {
    #[default]
    Map,
    /// No item at all, but a spot to which the map draws bots.
    Lure {
        strength: f32,
    },
    Dropped {
        until: f32,
    },
}

impl Items {
    /// No items yet, for the game type that `variables` names.
    pub fn new(catalogue: Catalogue, variables: &Variables) -> Self {
        let absence_key = match variables.value("g_gametype", 0.0) as i32 {
            ..2 => "notfree",
            2 => "notsingle",
            3.. => "notteam",
        };
        Self { catalogue, absence_key, ..Self::default() }
    }

    /// The kinds of item.
    pub fn catalogue(&self) -> &Catalogue {
        &self.catalogue
    }

    /// How many items there are now.
    pub fn count(&self) -> usize {
        self.all.len()
    }

    /// Forgets all items, and finds those of the map that is loaded.
    pub fn survey(&mut self, navigation: &Navigation, world: &dyn World, variables: &Variables) {
        self.limit = (variables.value("max_levelitems", USUAL_ITEM_LIMIT) as usize).min(MAX_ITEMS);
        let entities = navigation.map_entities().iter().filter(|_| navigation.is_loaded());
        let found = entities.filter_map(|entity| self.place(navigation, world, entity));
        self.all = found
            .zip(1..)
            .map(|(item, number)| Item { number, ..item })
            .take(self.limit + 1)
            .collect();
        if self.all.len() > self.limit {
            tracing::warn!(
                "bots know only {} of the map's items; raise max_levelitems",
                self.limit
            );
            self.all.pop();
        }
        self.placed = self.all.len() as i32;
    }

    fn place(
        &self,
        navigation: &Navigation,
        world: &dyn World,
        entity: MapEntity<'_>,
    ) -> Option<Item> {
        let class = entity.class();
        let kind = self.catalogue.0.iter().position(|kind| kind.class == class)?;
        let (origin, approach) =
            locate_item(navigation, world, entity, self.catalogue.0[kind].size)?;
        if approach.0 == AreaNum::NONE {
            tracing::debug!("bots cannot reach the {} at {origin:?}", Escaped(class));
        }
        let source = match class {
            b"item_botroam" => Source::Lure { strength: entity.float("weight").unwrap_or(0.0) },
            _ => Source::Map,
        };
        let is_set = |key| entity.int(key).is_some_and(|value| value != 0);
        let (is_absent, is_off_limits) = (is_set(self.absence_key), is_set("notbot"));
        Some(Item { kind, origin, approach, source, is_absent, is_off_limits, ..Item::default() })
    }

    /// Brings the items up to date with the entities that the game reported in this frame.
    pub fn track(&mut self, navigation: &Navigation, world: &dyn World) {
        let now = navigation.time();
        self.all.retain(|item| !matches!(item.source, Source::Dropped { until } if until < now));
        let resting_items = navigation.entities().filter(|entity| {
            entity.kind == EntityInfo::ITEM
                && entity.details.model != 0
                && entity.origin == entity.previous_origin
        });
        for entity in resting_items {
            let Some(index) = self.item_for(entity) else {
                self.add_dropped(navigation, world, entity);
                continue;
            };
            let item = &mut self.all[index];
            item.entity = Some(entity.number);
            if item.origin != entity.origin {
                let size = self.catalogue.0[item.kind].size;
                item.origin = entity.origin;
                item.approach = navigation.best_reachable_area(world, item.origin, size);
            }
        }
    }

    /// The item that `entity` is known to be, or else one of the map's that it matches.
    fn item_for(&mut self, entity: &EntityInfo) -> Option<usize> {
        let looks_alike = |item: &Item| self.catalogue.0[item.kind].model == entity.details.model;
        if let Some(index) = self.all.iter().rposition(|item| item.entity == Some(entity.number)) {
            if looks_alike(&self.all[index]) {
                return Some(index);
            }
            // The game has reused the entity, so the item is gone.
            self.all.remove(index);
        }
        self.all.iter().rposition(|item| {
            item.entity.is_none()
                && !item.is_absent
                && looks_alike(item)
                && (item.origin - entity.origin).length() < SAME_PLACE
        })
    }

    fn add_dropped(&mut self, navigation: &Navigation, world: &dyn World, entity: &EntityInfo) {
        let kind = self.catalogue.0.iter().position(|kind| kind.model == entity.details.model);
        let Some(kind) = kind.filter(|_| self.all.len() < self.limit) else { return };
        let approach =
            navigation.best_reachable_area(world, entity.origin, self.catalogue.0[kind].size);
        // A bot that went for something on a jump pad would be thrown off before it got there.
        if !navigation.area(approach.0).is_jump_pad() {
            self.all.push(Item {
                number: self.placed + entity.number,
                kind,
                origin: entity.origin,
                approach,
                entity: Some(entity.number),
                source: Source::Dropped { until: navigation.time() + DROPPED_LIFETIME },
                ..Item::default()
            });
        }
    }

    /// What players call the item with this goal number.
    pub fn name(&self, number: i32) -> Option<&[u8]> {
        self.kind_of(number).map(|kind| &kind.name[..])
    }

    /// The next item with this name: the first of all, or the first after goal number `after`.
    pub fn named(&self, name: &[u8], after: Option<i32>) -> Option<Goal> {
        let end = match after {
            Some(number) => self.all.iter().rposition(|item| item.number == number)?,
            None => self.all.len(),
        };
        let fits =
            |item: &&Item| item.is_for_bots() && self.kind(item).name.eq_ignore_ascii_case(name);
        self.all[..end].iter().rfind(fits).map(|item| self.goal(item))
    }

    /// The items that a bot could set out for.
    pub(super) fn available(&self) -> impl Iterator<Item = &Item> {
        self.all.iter().rev().filter(|item| {
            let exists = item.entity.is_some() || matches!(item.source, Source::Lure { .. });
            exists && item.is_for_bots() && item.approach.0 != AreaNum::NONE
        })
    }

    pub(super) fn kind(&self, item: &Item) -> &ItemKind {
        &self.catalogue.0[item.kind]
    }

    pub(super) fn kind_of(&self, number: i32) -> Option<&ItemKind> {
        self.all.iter().rfind(|item| item.number == number).map(|item| self.kind(item))
    }

    pub(super) fn goal(&self, item: &Item) -> Goal {
        let mut flags = GoalFlags::ITEM;
        flags.set(GoalFlags::DROPPED, item.is_dropped());
        Goal {
            origin: item.approach.1,
            area: item.approach.0.get(),
            size: self.kind(item).size,
            entity: item.entity.unwrap_or(0),
            number: item.number,
            flags,
            item: item.kind as i32,
        }
    }
}

impl Item {
    pub fn is_dropped(&self) -> bool {
        matches!(self.source, Source::Dropped { .. })
    }

    fn is_for_bots(&self) -> bool {
        !self.is_absent && !self.is_off_limits
    }
}

/// Where an item of the map comes to rest, then the area from which it is picked up and the spot
/// there. Bots know nothing of one that hangs where no jump pad throws them.
pub fn locate_item(
    navigation: &Navigation,
    world: &dyn World,
    entity: MapEntity<'_>,
    size: Bounds,
) -> Option<(Vec3, (AreaNum, Vec3))> {
    let mut origin = entity.vector("origin")?;
    let is_suspended = entity.int("spawnflags").unwrap_or(0) & SUSPENDED != 0;
    if !is_suspended {
        origin = drop_to_floor(world, origin, size).unwrap_or(origin);
    }
    let approach = if is_suspended && is_high_in_the_air(world, origin, size) {
        (navigation.jump_pad_area_reaching(world, origin, size).found()?, origin)
    } else {
        navigation.best_reachable_area(world, origin, size)
    };
    Some((origin, approach))
}

/// Whether an item is out of reach from the floor, and not under water either.
fn is_high_in_the_air(world: &dyn World, origin: Vec3, size: Bounds) -> bool {
    let below = origin.with_z(origin.z - 32.0);
    !world.point_contents(origin).contains(Contents::WATER)
        && world.trace(origin, size, below, -1, OBSTACLES).fraction >= 1.0
}
