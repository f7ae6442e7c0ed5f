//! A server with OpenArena's files and one map, but no entities.

use std::cell::RefCell;
use std::collections::HashMap;
use std::io;
use std::sync::{LazyLock, Mutex};

use q3_abi::{Contents, EntityNum, Trace};
use q3_base::{Bounds, Vec3};
use q3_botlib_bridge::{Engine, Files, World};
use q3_collision::{Map, Shape, Sweep};
use q3_testkit::OpenArena;

pub const MAP: &str = "oa_dm1";

pub fn real_file(path: &str) -> Option<Vec<u8>> {
    static PAKS: LazyLock<Mutex<OpenArena>> = LazyLock::new(|| OpenArena::open().into());
    PAKS.lock().unwrap().read(path)
}

pub struct Server {
    map: Map,
    pub entity_text: Vec<u8>,
    pub checksum: i32,
    /// These come before OpenArena's. `None` hides a file.
    pub files: RefCell<HashMap<String, Option<Vec<u8>>>>,
    /// Every path that was asked for.
    pub reads: RefCell<Vec<String>>,
}

impl Server {
    pub fn new() -> Self {
        let bsp = real_file(&format!("maps/{MAP}.bsp")).unwrap();
        let map = Map::read(&bsp[..], bsp.len() as u64).unwrap();
        // The navigation file repeats the map's checksum, scrambled in version 5.
        let aas = real_file(&format!("maps/{MAP}.aas")).unwrap();
        let key = |index: usize| if aas[4] == 5 { (index * 119) as u8 } else { 0 };
        let checksum = i32::from_le_bytes(std::array::from_fn(|index| aas[8 + index] ^ key(index)));
        let entity_text = map.entity_text().to_vec();
        Self { map, entity_text, checksum, files: RefCell::default(), reads: RefCell::default() }
    }
}

impl Engine for Server {}

impl Files for Server {
    fn read(&self, path: &[u8]) -> io::Result<Vec<u8>> {
        let path = String::from_utf8_lossy(path).into_owned();
        self.reads.borrow_mut().push(path.clone());
        let mut files = self.files.borrow_mut();
        let file = files.entry(path).or_insert_with_key(|path| real_file(path));
        file.clone().ok_or(io::ErrorKind::NotFound.into())
    }
}

impl World for Server {
    fn trace(&self, start: Vec3, size: Bounds, end: Vec3, _: i32, mask: Contents) -> Trace {
        let trace = self.map.trace(&Sweep { start, end, size, shape: Shape::Box, mask });
        let entity = if trace.fraction < 1.0 { EntityNum::WORLD } else { EntityNum::NONE };
        Trace { entity: entity.get(), ..trace }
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
        self.map.model(model).map(|model| self.map.model_bounds(model))
    }

    fn entity_text(&self) -> &[u8] {
        &self.entity_text
    }

    fn map_checksum(&self) -> i32 {
        self.checksum
    }
}
