//! A world for bots to be tested in.

use q3_abi::bot::{EntityDetails, EntityInfo, EntityUpdate, TravelFlags};
use q3_abi::{Contents, EntityNum, Trace};
use q3_base::{Bounds, Vec3};
use q3_botlib::Variables;
use q3_botlib::navigation::{AreaNum, Link, LoadError, Navigation, TravelKind};
use q3_botlib::world::World;
use q3_collision::{Body, Map, Sweep};
use q3_testkit::OpenArena;

/// What id's game allows by default.
pub const USUAL: TravelFlags = TravelFlags::from_bits_retain(0x011c_0fbe);
/// The entity number of a level's one mover.
pub const MOVER: i32 = 100;

/// A real map with at most one mover, or by default, empty space.
#[derive(Default)]
pub struct Level {
    pub bsp: Option<Map>,
    pub checksum: i32,
    /// The mover's model and origin.
    pub mover: Option<(i32, Vec3)>,
    /// Without a map, everything below this height is water.
    pub water_level: Option<f32>,
}

impl Level {
    pub fn open(name: &str) -> (Self, Navigation) {
        let (level, aas) = Self::with_file(name);
        let navigation = level.load(&aas).unwrap();
        (level, navigation)
    }

    pub fn with_file(name: &str) -> (Self, Vec<u8>) {
        let mut files = OpenArena::open();
        let [bsp, aas] = ["bsp", "aas"].map(|it| files.read(&format!("maps/{name}.{it}")).unwrap());
        let bsp = Some(Map::read(&bsp[..], bsp.len() as u64).unwrap());
        (Self { bsp, ..Self::matching(&aas) }, aas)
    }

    /// Empty space that claims the checksum of a version 5 file.
    pub fn matching(aas: &[u8]) -> Self {
        let checksum = i32::from_le_bytes(aas[8..12].try_into().unwrap()) ^ 0x65ee_7700;
        Self { checksum, ..Self::default() }
    }

    pub fn load(&self, aas: &[u8]) -> Result<Navigation, LoadError> {
        let mut navigation = Navigation::default();
        navigation.load(Some(aas), self, &Variables::default())?;
        navigation.start_frame(1.0);
        Ok(navigation)
    }

    /// Moves the mover, and reports it as the game does.
    pub fn place_mover(&mut self, navigation: &mut Navigation, model: i32, origin: Vec3) {
        self.mover = Some((model, origin));
        let details =
            EntityDetails { solid: EntityDetails::SOLID_MODEL, model, ..Default::default() };
        let update =
            EntityUpdate { kind: EntityInfo::MOVER, origin, details, ..Default::default() };
        navigation.update_entity(self, EntityNum::new(MOVER).unwrap(), Some(&update));
    }
}

/// Every link of one kind, with the area that it leaves.
pub fn links_of(navigation: &Navigation, kind: TravelKind) -> Vec<(AreaNum, Link)> {
    let links = navigation.areas().flat_map(|from| {
        navigation.area(from).links().map(move |link| (from, *navigation.link(link).unwrap()))
    });
    links.filter(|(_, link)| link.kind == kind).collect()
}

fn unobstructed(end: Vec3) -> Trace {
    Trace { fraction: 1.0, end, entity: EntityNum::NONE.get(), ..Trace::default() }
}

impl World for Level {
    fn trace(&self, start: Vec3, size: Bounds, end: Vec3, _: i32, mask: Contents) -> Trace {
        let Some(bsp) = &self.bsp else { return unobstructed(end) };
        let map = bsp.trace(&Sweep { start, end, size, mask, ..Sweep::default() });
        let mover = self.trace_entity(start, size, end, EntityNum::new(MOVER).unwrap(), mask);
        let entity = if map.fraction < 1.0 { EntityNum::WORLD } else { EntityNum::NONE }.get();
        if mover.fraction < map.fraction { mover } else { Trace { entity, ..map } }
    }

    fn trace_entity(
        &self,
        start: Vec3,
        size: Bounds,
        end: Vec3,
        entity: EntityNum,
        mask: Contents,
    ) -> Trace {
        let Some((bsp, (model, origin))) = self.bsp.as_ref().zip(self.mover) else {
            return unobstructed(end);
        };
        let sweep = Sweep { start, end, size, mask, ..Sweep::default() };
        let body = Body::Model(bsp.model(model).unwrap());
        Trace { entity: entity.get(), ..bsp.trace_body(&sweep, body, origin, Vec3::ZERO) }
    }

    fn entity_contents(&self, entity: EntityNum) -> Contents {
        if entity.get() == MOVER { Contents::SOLID } else { Contents::BODY }
    }

    fn point_contents(&self, point: Vec3) -> Contents {
        match &self.bsp {
            Some(bsp) => bsp.contents(point),
            None if self.water_level.is_some_and(|level| point.z < level) => Contents::WATER,
            None => Contents::empty(),
        }
    }

    fn model_bounds(&self, model: i32) -> Option<Bounds> {
        let bsp = self.bsp.as_ref()?;
        Some(bsp.model_bounds(bsp.model(model)?))
    }

    fn entity_text(&self) -> &[u8] {
        self.bsp.as_ref().map_or(&[], Map::entity_text)
    }

    fn map_checksum(&self) -> i32 {
        self.checksum
    }
}
