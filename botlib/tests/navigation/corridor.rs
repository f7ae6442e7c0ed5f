//! A made-up navigation file of version 4: a row of rooms along the x axis, on a floor at height 0.
//!
//! Room `n` is area `n`, and reaches from `x = 100 * (n - 1)` to `100 * n`.

use q3_base::Vec3;
use q3_botlib::navigation::{Navigation, TravelKind};

use crate::level::Level;

pub const VERTICES: usize = 1;
pub const PLANES: usize = 2;
pub const EDGES: usize = 3;
pub const FACE_EDGES: usize = 4;
pub const FACES: usize = 5;
pub const AREA_FACES: usize = 6;
pub const SHAPES: usize = 7;
pub const AREAS: usize = 8;
pub const LINKS: usize = 9;
pub const NODES: usize = 10;
pub const PORTALS: usize = 11;
pub const CLUSTERS: usize = 13;

/// Each lump, as records of 32-bit words.
pub struct Corridor(pub [Vec<Vec<i32>>; 14]);

pub fn words(floats: &[f32]) -> Vec<i32> {
    floats.iter().map(|float| float.to_bits() as i32).collect()
}

/// A point just above the floor.
pub fn at(x: f32) -> Vec3 {
    Vec3::new(x, 0.0, 1.0)
}

pub fn middle(room: i32) -> Vec3 {
    at(100.0 * room as f32 - 50.0)
}

impl Corridor {
    /// Rooms with a link of time 100 for each `(from, to, kind)`. It starts 10 units before the
    /// east end of its room and ends in the middle of the other.
    pub fn new(rooms: i32, links: &[(i32, i32, TravelKind)]) -> Self {
        let mut file = Self(Default::default());
        for (lump, length) in [(SHAPES, 12), (AREAS, 7), (LINKS, 11), (NODES, 3), (PORTALS, 5)] {
            file.0[lump].push(vec![0; length]);
        }
        file.0[CLUSTERS] = vec![vec![0; 4], vec![rooms, rooms, 0, 0]];
        let floor = file.add_plane(Vec3::UP, 0.0);
        file.0[NODES].push(vec![floor, 2, 0]);
        for room in 1..=rooms {
            let east = 100.0 * room as f32;
            let wall = file.add_plane(Vec3::new(1.0, 0.0, 0.0), east);
            file.0[NODES].push(vec![wall, if room < rooms { room + 2 } else { 0 }, -room]);
            let shape = [east - 100.0, -50.0, 0.0, east, 50.0, 100.0, east - 50.0, 0.0, 50.0];
            file.0[SHAPES].push([vec![room, 0, 0], words(&shape)].concat());
            let first = file.0[LINKS].len() as i32;
            for &(_, to, kind) in links.iter().filter(|link| link.0 == room) {
                let ends = words(&[at(east - 10.0).to_array(), middle(to).to_array()].concat());
                file.0[LINKS].push([vec![to, 0, 0], ends, vec![kind as i32, 100]].concat());
            }
            let count = file.0[LINKS].len() as i32 - first;
            file.0[AREAS].push(vec![0, 1, 6, 1, room - 1, count, first]);
        }
        file
    }

    /// Two rooms, left by `kind` and returned from on foot.
    pub fn crossed_by(kind: TravelKind) -> Self {
        Self::new(2, &[(1, 2, kind), (2, 1, TravelKind::Walk)])
    }

    pub fn add_plane(&mut self, normal: Vec3, distance: f32) -> i32 {
        for (normal, distance) in [(normal, distance), (-normal, -distance)] {
            self.0[PLANES].push(words(&[normal.x, normal.y, normal.z, distance, 0.0]));
        }
        self.0[PLANES].len() as i32 - 2
    }

    /// Makes the east side of room 1 a ladder, 20 units wide and 100 high.
    pub fn with_ladder(mut self) -> Self {
        let corners = [[-10.0, 0.0], [-10.0, 100.0], [10.0, 100.0], [10.0, 0.0]];
        self.0[VERTICES] = corners.map(|[y, z]| words(&[100.0, y, z])).into();
        self.0[EDGES] = [[0, 0], [0, 1], [1, 2], [2, 3], [3, 0]].map(Vec::from).into();
        self.0[FACE_EDGES] = vec![vec![1, 2, 3, 4]];
        self.0[FACES] = vec![vec![0; 6], vec![2, 2, 4, 0, 2, 1]];
        self.0[AREA_FACES] = vec![vec![-1]];
        self.0[SHAPES][1][1] = 1;
        self.0[AREAS][1][1] |= 2;
        self
    }

    pub fn bytes(&self) -> Vec<u8> {
        let mut header = vec![i32::from_le_bytes(*b"EAAS"), 4, 0];
        let mut body = Vec::new();
        for lump in self.0.iter().map(|records| records.concat()) {
            header.extend([124 + 4 * body.len() as i32, 4 * lump.len() as i32]);
            body.extend(lump);
        }
        header.into_iter().chain(body).flat_map(i32::to_le_bytes).collect()
    }

    pub fn load(&self) -> Navigation {
        Level::default().load(&self.bytes()).unwrap()
    }
}
