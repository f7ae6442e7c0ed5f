//! Writes small BSP files.

use q3_abi::Contents;
use q3_base::{Bounds, Vec3};
use q3_collision::{Lump, Map, MapError};

pub const STONE: i32 = 0;
pub const WATER: i32 = 1;
pub const STONE_FLAGS: i32 = 0x1000;

pub fn v(x: f32, y: f32, z: f32) -> Vec3 {
    Vec3::new(x, y, z)
}

fn float(value: f32) -> i32 {
    value.to_bits() as i32
}

/// Each lump as 32-bit words.
#[derive(Clone, Default)]
pub struct Bsp {
    lumps: [Vec<i32>; 17],
}

impl Bsp {
    /// Two rooms, east and west of x = 0, that are clusters and areas 0 and 1. Only the east sees
    /// both. They share brush 0, a floor at z = 0. The east has brush 1, a pool, and brush 2, a
    /// ramp. The west has an arch of a patch, with its top at x = -384, z = 64. Model 1 is a plank.
    pub fn two_rooms() -> Self {
        let mut bsp = Self::default();
        bsp.lump(Lump::Entities).extend([i32::from_le_bytes(*b"{}\n\0"), -1]);
        for (flags, contents) in [(STONE_FLAGS, Contents::SOLID), (0, Contents::WATER)] {
            bsp.lump(Lump::Shaders)
                .extend([0; 16].into_iter().chain([flags, contents.bits() as i32]));
        }
        let world = Bounds::POINT.grown(1024.0);
        let plank = Bounds::new(v(-64.0, -8.0, -8.0), v(64.0, 8.0, 8.0));
        bsp.brush(Bounds::new(world.min, world.max.with_z(0.0)), STONE, None);
        bsp.brush(Bounds::new(v(100.0, 100.0, 0.0), v(200.0, 200.0, 50.0)), WATER, None);
        let slope = (v(-0.6, 0.0, 0.8), -240.0);
        bsp.brush(Bounds::new(v(400.0, -50.0, 0.0), v(800.0, 50.0, 300.0)), STONE, Some(slope));
        bsp.brush(plank, STONE, None);
        let arch = [v(-256.0, 0.0, 0.0), v(-384.0, 0.0, 128.0), v(-512.0, 0.0, 0.0)];
        bsp.patch(
            3,
            &[64.0, 0.0, -64.0].map(|y| arch.map(|point| point + v(0.0, y, 0.0))).concat(),
        );
        bsp.node(v(1.0, 0.0, 0.0), 0.0, [!0, !1]);
        bsp.leaf(0, &[0, 1, 2], &[]);
        bsp.leaf(1, &[0], &[0]);
        bsp.model(world, 0, 3);
        bsp.model(plank, 3, 1);
        bsp.lump(Lump::Visibility).extend([2, 4, 0b11, 0b10]);
        bsp
    }

    /// The same rooms with a wall between them, from x = -8 to 8, that is drawn on both sides.
    /// The wall's two surfaces and the arch belong to the world.
    pub fn walled() -> Self {
        let mut bsp = Self::two_rooms();
        bsp.brush(Bounds::new(v(-8.0, -1024.0, -1024.0), v(8.0, 1024.0, 1024.0)), STONE, None);
        for side in [1.0, -1.0] {
            let corners = [(-1.0, -1.0), (-1.0, 1.0), (1.0, 1.0), (1.0, -1.0)];
            bsp.face(corners.map(|(y, z)| v(8.0 * side, 1024.0 * y * side, 1024.0 * z)));
        }
        for lump in [Lump::Leaves, Lump::Visibility] {
            bsp.lump(lump).clear();
        }
        bsp.leaf(0, &[0, 1, 2, 4], &[]);
        bsp.leaf(0, &[0, 4], &[0]);
        bsp.lump(Lump::Models)[6..10].copy_from_slice(&[0, 3, 0, 5]);
        bsp
    }

    pub fn lump(&mut self, lump: Lump) -> &mut Vec<i32> {
        &mut self.lumps[lump as usize]
    }

    /// Replaces the tree with `count` slices, one unit wide, from x = `count` - 1 down to 0.
    /// Slice `n` in that order is cluster `n`.
    pub fn sliced(mut self, count: i32) -> Self {
        for lump in [Lump::Nodes, Lump::Leaves, Lump::Visibility] {
            self.lump(lump).clear();
        }
        for slice in 0..count {
            let rest = if slice + 1 < count { slice + 1 } else { !count };
            self.node(v(1.0, 0.0, 0.0), (count - 1 - slice) as f32, [!slice, rest]);
            self.leaf(slice, &[0], &[]);
        }
        self.leaf(-1, &[], &[]);
        self
    }

    fn plane(&mut self, normal: Vec3, distance: f32) -> i32 {
        self.lump(Lump::Planes).extend([normal.x, normal.y, normal.z, distance].map(float));
        self.lump(Lump::Planes).len() as i32 / 4 - 1
    }

    pub fn brush(&mut self, bounds: Bounds, shader: i32, slope: Option<(Vec3, f32)>) {
        let first = self.lump(Lump::BrushSides).len() as i32 / 2;
        let axial = (0..3).flat_map(|axis| {
            let along = |sign| Vec3::from_fn(|other| if other == axis { sign } else { 0.0 });
            [(along(-1.0), -bounds.min[axis]), (along(1.0), bounds.max[axis])]
        });
        for (normal, distance) in axial.chain(slope) {
            let plane = self.plane(normal, distance);
            self.lump(Lump::BrushSides).extend([plane, shader]);
        }
        self.lump(Lump::Brushes).extend([first, 6 + i32::from(slope.is_some()), shader]);
    }

    /// Gives the number of the first.
    fn vertices(&mut self, points: &[Vec3]) -> i32 {
        let first = self.lump(Lump::Vertices).len() as i32 / 11;
        for point in points {
            self.lump(Lump::Vertices).extend(point.to_array().map(float).into_iter().chain([0; 8]));
        }
        first
    }

    /// The corners run clockwise when it is seen from the front.
    fn face(&mut self, corners: [Vec3; 4]) {
        let (first, indices) = (self.vertices(&corners), self.lump(Lump::Indices).len() as i32);
        self.lump(Lump::Indices).extend([0, 1, 2, 0, 2, 3]);
        self.lump(Lump::Surfaces)
            .extend([&[STONE, -1, 1, first, 4, indices, 6][..], &[0; 19]].concat());
    }

    fn patch(&mut self, width: i32, points: &[Vec3]) {
        let first = self.vertices(points);
        let size = [width, points.len() as i32 / width];
        self.lump(Lump::Surfaces).extend([&[STONE, -1, 2, first][..], &[0; 20], &size].concat());
    }

    pub fn node(&mut self, normal: Vec3, distance: f32, [front, back]: [i32; 2]) {
        let plane = self.plane(normal, distance);
        self.lump(Lump::Nodes).extend([plane, front, back, 0, 0, 0, 0, 0, 0]);
    }

    pub fn leaf(&mut self, cluster: i32, brushes: &[i32], surfaces: &[i32]) {
        self.lump(Lump::Leaves).extend([cluster, cluster % 3, 0, 0, 0, 0, 0, 0]);
        for (lump, members) in [(Lump::LeafSurfaces, surfaces), (Lump::LeafBrushes, brushes)] {
            let run = [self.lump(lump).len() as i32, members.len() as i32];
            self.lump(Lump::Leaves).extend(run);
            self.lump(lump).extend(members);
        }
    }

    pub fn model(&mut self, Bounds { min, max }: Bounds, first_brush: i32, brushes: i32) {
        let corners = [min, max].into_iter().flat_map(Vec3::to_array).map(float);
        self.lump(Lump::Models).extend(corners.chain([0, 0, first_brush, brushes]));
    }

    pub fn bytes(&self) -> Vec<u8> {
        let mut words = vec![i32::from_le_bytes(*b"IBSP"), 46];
        let mut offset = 144;
        for lump in &self.lumps {
            words.extend([offset, 4 * lump.len() as i32]);
            offset += 4 * lump.len() as i32;
        }
        words.into_iter().chain(self.lumps.concat()).flat_map(i32::to_le_bytes).collect()
    }

    pub fn load(&self) -> Map {
        read(&self.bytes()).expect("a valid map")
    }
}

pub fn read(bytes: &[u8]) -> Result<Map, MapError> {
    Map::read(bytes, bytes.len() as u64)
}
