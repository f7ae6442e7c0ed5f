//! Loads a navigation file as a server does, and asks the bot library where bots can go.

use q3_abi::bot::{Presence, TravelFlags};
use q3_abi::{Contents, EntityNum, Trace};
use q3_base::{BString, Bounds, Vec3};
use q3_botlib::Variables;
use q3_botlib::goals::locate_item;
use q3_botlib::navigation::{AreaNum, MapEntity, Navigation};
use q3_botlib::world::World;
use q3_collision::{Map, Sweep};

use crate::Error;
use crate::scene::{is_item, is_spawn_point};

/// The box of every item in id's game.
const ITEM_SIZE: Bounds = Bounds::new(Vec3::new(-15.0, -15.0, -15.0), Vec3::new(15.0, 15.0, 15.0));
/// The game spawns a player this far above a spawn point.
const SPAWN_LIFT: f32 = 9.0;
/// How far, and through how many areas, a player who has spawned may fall to its first link.
const SPAWN_FALL: f32 = 4096.0;
const SPAWN_AREAS: usize = 64;

/// An item or a spawn point.
#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    /// Its `classname`.
    pub class: BString,
    /// Where the map puts it.
    pub origin: Vec3,
    /// The area that bots take it to be in.
    pub area: AreaNum,
}

/// A map's items and spawn points, as bots see them with one navigation file.
pub struct Survey {
    /// The loaded file.
    pub navigation: Navigation,
    /// The spawn points, in the map's order.
    pub spawn_points: Vec<Place>,
    /// The items, likewise.
    pub items: Vec<Place>,
}

impl Survey {
    /// The travel that id's game allows every bot.
    pub const USUAL_TRAVEL: TravelFlags = TravelFlags::from_bits_retain(0x011c_0fbe);

    /// Fails if the bot library refuses the file.
    pub fn new(map: &Map, checksum: i32, file: &[u8]) -> Result<Self, Error> {
        let (world, mut navigation) = (&EmptyMap { map, checksum }, Navigation::default());
        navigation.load(Some(file), world, &Variables::default())?;
        let places = |is_wanted: fn(&[u8]) -> bool,
                      area: &dyn Fn(MapEntity<'_>, Vec3) -> Option<AreaNum>| {
            let wanted =
                navigation.map_entities().iter().filter(|entity| is_wanted(entity.class()));
            let places = wanted.map(|entity| {
                let origin = entity.vector("origin").unwrap_or_default();
                Place {
                    class: entity.class().into(),
                    origin,
                    area: area(entity, origin).unwrap_or_default(),
                }
            });
            places.collect()
        };
        let items =
            places(is_item, &|item, _| Some(locate_item(&navigation, world, item, ITEM_SIZE)?.1.0));
        let spawn_points = places(is_spawn_point, &|_, origin| {
            let start = origin.with_z(origin.z + SPAWN_LIFT);
            let bottom = start.with_z(start.z - SPAWN_FALL);
            let floor = navigation.sweep(world, start, bottom, Presence::CROUCHING, -1).end;
            let mut passed =
                navigation.areas_along(start, floor, SPAWN_AREAS).into_iter().map(|it| it.0);
            passed
                .find(|&area| navigation.area(area).has_links())
                .or(Some(navigation.nearest_area(floor)))
        });
        Ok(Self { navigation, spawn_points, items })
    }

    /// The items that no bot gets to from any spawn point, even with a rocket jump, and then the
    /// spawn points that none gets to from another.
    pub fn unreachable(&self) -> Vec<&Place> {
        let navigation = &self.navigation;
        let allowed = Self::USUAL_TRAVEL | TravelFlags::ROCKET_JUMP | TravelFlags::DO_NOT_ENTER;
        // Up to two of the spawn points from which each area is reached.
        let mut sources = vec![Vec::new(); navigation.areas().count() + 1];
        let mut pending: Vec<_> =
            self.spawn_points.iter().map(|place| place.area).zip(0..).collect();
        while let Some((number, source)) = pending.pop() {
            let (area, known) = (navigation.area(number), &mut sources[number.get() as usize]);
            if area.has_links() && known.len() < 2 && !known.contains(&source) {
                known.push(source);
                let links = area.links().filter_map(|link| navigation.link(link));
                let open =
                    links.filter(|it| allowed.contains(it.needs | navigation.area(it.to).needs));
                pending.extend(open.map(|link| (link.to, source)));
            }
        }
        let has_fewer = |least: usize| {
            let sources = &sources;
            move |place: &&Place| sources[place.area.get() as usize].len() < least
        };
        let spawn_points =
            self.spawn_points.iter().filter(has_fewer(self.spawn_points.len().min(2)));
        self.items.iter().filter(has_fewer(1)).chain(spawn_points).collect()
    }
}

/// A map on which the game has spawned nothing.
struct EmptyMap<'a> {
    map: &'a Map,
    checksum: i32,
}

impl World for EmptyMap<'_> {
    fn trace(&self, start: Vec3, size: Bounds, end: Vec3, _: i32, mask: Contents) -> Trace {
        self.map.trace(&Sweep { start, end, size, mask, ..Sweep::default() })
    }

    fn trace_entity(&self, _: Vec3, _: Bounds, end: Vec3, _: EntityNum, _: Contents) -> Trace {
        Trace { fraction: 1.0, end, ..Trace::default() }
    }

    fn entity_contents(&self, _: EntityNum) -> Contents {
        Contents::empty()
    }

    fn point_contents(&self, point: Vec3) -> Contents {
        self.map.contents(point)
    }

    fn model_bounds(&self, model: i32) -> Option<Bounds> {
        Some(self.map.model_bounds(self.map.model(model)?))
    }

    fn entity_text(&self) -> &[u8] {
        self.map.entity_text()
    }

    fn map_checksum(&self) -> i32 {
        self.checksum
    }
}
