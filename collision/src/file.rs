//! The BSP file: `IBSP`, version 46, and the offset and size of 17 lumps, each an array of
//! little-endian records. Most of a file is lighting and drawing data, which is read and dropped.

use std::fmt;
use std::io::Read;

use bytemuck::{Pod, Zeroable};
use q3_base::{Bounds, Vec3};

use crate::error::MapError;
use crate::plane::Plane;

const VERSION: i32 = 46;
/// The largest released maps have about a tenth of this.
const MAX_FILE_SIZE: u64 = 1 << 30;
/// For most lumps: eight times what id's compiler can write of planes, nodes or sides.
pub(crate) const MAX_RECORDS: usize = 1 << 20;
/// Large enough to keep an inflater busy, small enough to stay in the cache.
const CHUNK_SIZE: usize = 64 << 10;

/// A part of a BSP file that is read, numbered by its place in the header.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the format's own names")]
pub enum Lump {
    Entities = 0,
    Shaders = 1,
    Planes = 2,
    Nodes = 3,
    Leaves = 4,
    LeafSurfaces = 5,
    LeafBrushes = 6,
    Models = 7,
    Brushes = 8,
    BrushSides = 9,
    Vertices = 10,
    Indices = 11,
    Surfaces = 13,
    Visibility = 16,
}

/// How a lump is laid out and how long it may be.
struct Layout {
    name: &'static str,
    record: usize,
    limit: usize,
}

impl Lump {
    fn layout(self) -> Layout {
        let (name, record, limit) = match self {
            // Sixty-four times id's limit.
            Self::Entities => ("entities", 1, 16 << 20),
            Self::Shaders => ("shaders", size_of::<Shader>(), 1 << 16),
            Self::Planes => ("planes", size_of::<Plane>(), MAX_RECORDS),
            Self::Nodes => ("nodes", size_of::<Node>(), MAX_RECORDS),
            Self::Leaves => ("leaves", size_of::<Leaf>(), MAX_RECORDS),
            Self::LeafSurfaces => ("leaf surfaces", 4, 4 * MAX_RECORDS),
            Self::LeafBrushes => ("leaf brushes", 4, 4 * MAX_RECORDS),
            // An entity's model number travels in eight bits, and clients refuse more.
            Self::Models => ("models", size_of::<Model>(), 256),
            Self::Brushes => ("brushes", size_of::<Brush>(), MAX_RECORDS),
            Self::BrushSides => ("brush sides", size_of::<Side>(), 4 * MAX_RECORDS),
            // Only the position, which comes first, is kept.
            Self::Vertices => ("vertices", 44, 4 * MAX_RECORDS),
            Self::Indices => ("indices", 4, 16 * MAX_RECORDS),
            Self::Surfaces => ("surfaces", size_of::<Surface>(), MAX_RECORDS / 2),
            // Thirty-two times id's limit.
            Self::Visibility => ("visibility", 1, 64 << 20),
        };
        Layout { name, record, limit }
    }
}

impl fmt::Display for Lump {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.layout().name)
    }
}

/// Consecutive records of a lump, or consecutive bytes of the file.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Run {
    pub first: i32,
    pub count: i32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Header {
    magic: [u8; 4],
    version: i32,
    lumps: [Run; 17],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Shader {
    pub name: [u8; 64],
    pub surface_flags: i32,
    pub contents: q3_abi::Contents,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Node {
    pub plane: i32,
    /// Front, then back. A negative number is the complement of a leaf's.
    pub children: [i32; 2],
    bounds: [i32; 6],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Leaf {
    pub cluster: i32,
    pub area: i32,
    bounds: [i32; 6],
    pub surfaces: Run,
    pub brushes: Run,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Model {
    pub bounds: Bounds,
    pub surfaces: Run,
    pub brushes: Run,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Brush {
    pub sides: Run,
    pub shader: i32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Side {
    pub plane: i32,
    pub shader: i32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Surface {
    pub shader: i32,
    fog: i32,
    kind: i32,
    pub first_vertex: i32,
    vertex_count: i32,
    /// Three for each triangle, counted from the first vertex.
    pub indices: Run,
    lighting: [i32; 17],
    pub patch_width: i32,
    pub patch_height: i32,
}

impl Surface {
    pub fn is_patch(&self) -> bool {
        self.kind == 2
    }

    /// Whether it is part of a brush's side.
    pub fn is_planar(&self) -> bool {
        self.kind == 1
    }

    /// Whether it is part of a model that was built into the map.
    pub fn is_mesh(&self) -> bool {
        self.kind == 3
    }
}

/// The records of a file, not yet checked against each other.
#[derive(Default)]
pub(crate) struct Lumps {
    pub entities: Vec<u8>,
    pub shaders: Vec<Shader>,
    pub planes: Vec<Plane>,
    pub nodes: Vec<Node>,
    pub leaves: Vec<Leaf>,
    pub leaf_surfaces: Vec<i32>,
    pub leaf_brushes: Vec<i32>,
    pub models: Vec<Model>,
    pub brushes: Vec<Brush>,
    pub sides: Vec<Side>,
    pub vertices: Vec<Vec3>,
    pub indices: Vec<i32>,
    pub surfaces: Vec<Surface>,
    pub visibility: Vec<u8>,
}

/// Which lumps are wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Collision,
    /// The indices as well.
    Drawing,
}

impl Lumps {
    /// Reads exactly `length` bytes. Lumps may come in any order, and may overlap.
    pub fn read(reader: &mut dyn Read, length: u64, purpose: Purpose) -> Result<Self, MapError> {
        let mut read_at = |offset: usize, buffer: &mut [u8]| {
            let offset = offset as u64;
            reader.read_exact(buffer).map_err(|source| MapError::Read { offset, length, source })
        };
        if length < size_of::<Header>() as u64 {
            return Err(MapError::TooShort { length });
        }
        if length > MAX_FILE_SIZE {
            return Err(MapError::TooLong { length, limit: MAX_FILE_SIZE });
        }
        let mut header = Header::zeroed();
        read_at(0, bytemuck::bytes_of_mut(&mut header))?;
        header.check_format()?;

        let mut lumps = Self::default();
        let mut sinks = lumps.sinks(&header, length, purpose)?;
        let mut buffer = vec![0; CHUNK_SIZE];
        sinks.iter_mut().for_each(|sink| sink.take(0, bytemuck::bytes_of(&header)));
        for offset in (size_of::<Header>()..length as usize).step_by(CHUNK_SIZE) {
            let chunk = &mut buffer[..CHUNK_SIZE.min(length as usize - offset)];
            read_at(offset, chunk)?;
            sinks.iter_mut().for_each(|sink| sink.take(offset, chunk));
        }
        // Hand-edited entities can claim more bytes than the file has. If their closing NUL is
        // there, nothing is missing.
        let entities = header.lumps[Lump::Entities as usize];
        if lumps.entities.len() < entities.count as usize && !lumps.entities.contains(&0) {
            return Err(header.outside(Lump::Entities, length));
        }
        Ok(lumps)
    }

    fn sinks(
        &mut self,
        header: &Header,
        length: u64,
        purpose: Purpose,
    ) -> Result<[Sink<'_>; 14], MapError> {
        let extent = |lump| match (lump, purpose) {
            (Lump::Indices, Purpose::Collision) => Ok(Extent { offset: 0, record: 4, count: 0 }),
            _ => header.extent(lump, length),
        };
        Ok([
            Sink::new(extent(Lump::Entities)?, &mut self.entities),
            Sink::new(extent(Lump::Shaders)?, &mut self.shaders),
            Sink::new(extent(Lump::Planes)?, &mut self.planes),
            Sink::new(extent(Lump::Nodes)?, &mut self.nodes),
            Sink::new(extent(Lump::Leaves)?, &mut self.leaves),
            Sink::new(extent(Lump::LeafSurfaces)?, &mut self.leaf_surfaces),
            Sink::new(extent(Lump::LeafBrushes)?, &mut self.leaf_brushes),
            Sink::new(extent(Lump::Models)?, &mut self.models),
            Sink::new(extent(Lump::Brushes)?, &mut self.brushes),
            Sink::new(extent(Lump::BrushSides)?, &mut self.sides),
            Sink::new(extent(Lump::Vertices)?, &mut self.vertices),
            Sink::new(extent(Lump::Indices)?, &mut self.indices),
            Sink::new(extent(Lump::Surfaces)?, &mut self.surfaces),
            Sink::new(extent(Lump::Visibility)?, &mut self.visibility),
        ])
    }
}

impl Header {
    fn check_format(&self) -> Result<(), MapError> {
        let Self { magic, version, .. } = *self;
        let (game, version) = match (&magic, version) {
            // Other servers and clients look only at the version, so a map may begin with anything.
            (_, VERSION) => return Ok(()),
            (b"IBSP", 47) => ("Quake Live, Return to Castle Wolfenstein or Enemy Territory", 47),
            (b"IBSP", 38) => ("Quake II", 38),
            (b"IBSP", _) => ("another game", version),
            (b"RBSP", _) => ("Jedi Knight or Soldier of Fortune II", version),
            (b"FBSP", _) => ("Warsow", version),
            (b"VBSP", _) => ("the Source engine", version),
            // The oldest formats begin with their version.
            ([29, 0, 0, 0], _) => ("Quake", 29),
            ([30, 0, 0, 0], _) => ("Half-Life", 30),
            _ => return Err(MapError::NotAMap { magic }),
        };
        Err(MapError::OtherGame { game, version })
    }

    fn extent(&self, lump: Lump, length: u64) -> Result<Extent, MapError> {
        let Run { first: offset, count: size } = self.lumps[lump as usize];
        let Layout { record, limit, .. } = lump.layout();
        if size == 0 {
            use Lump::{Leaves, Models, Nodes, Planes, Shaders};
            return match lump {
                Shaders | Planes | Nodes | Leaves | Models => Err(MapError::Empty { lump }),
                _ => Ok(Extent { offset: 0, record, count: 0 }),
            };
        }
        let (Ok(offset), Ok(size)) = (usize::try_from(offset), usize::try_from(size)) else {
            return Err(self.outside(lump, length));
        };
        let room = (length as usize).saturating_sub(offset);
        if size > room && lump != Lump::Entities {
            return Err(self.outside(lump, length));
        }
        let size = size.min(room);
        let count = size / record;
        if size % record != 0 {
            return Err(MapError::Ragged { lump, size, record });
        }
        if count > limit {
            let what = if record == 1 { "bytes" } else { "entries" };
            return Err(MapError::TooMany { lump, what, count, limit });
        }
        Ok(Extent { offset, record, count })
    }

    fn outside(&self, lump: Lump, length: u64) -> MapError {
        let Run { first: offset, count: size } = self.lumps[lump as usize];
        MapError::OutsideFile { lump, offset, size, length }
    }
}

/// Where a lump's records lie in the file.
struct Extent {
    offset: usize,
    record: usize,
    count: usize,
}

/// Collects the first `kept` bytes of each record of a lump as the file streams past.
struct Sink<'a> {
    extent: Extent,
    kept: usize,
    bytes: &'a mut [u8],
}

impl<'a> Sink<'a> {
    fn new<T: Pod>(extent: Extent, records: &'a mut Vec<T>) -> Self {
        *records = bytemuck::zeroed_vec(extent.count);
        Self { extent, kept: size_of::<T>(), bytes: bytemuck::cast_slice_mut(records) }
    }

    /// Copies its share of `chunk`, which begins at byte `at` of the file.
    fn take(&mut self, at: usize, chunk: &[u8]) {
        let Extent { offset, record, count } = self.extent;
        let mut copy = |source: usize, target: usize, size: usize| {
            let (from, to) = (source.max(at), (source + size).min(at + chunk.len()));
            if from < to {
                self.bytes[target + (from - source)..][..to - from]
                    .copy_from_slice(&chunk[from - at..to - at]);
            }
        };
        if self.kept == record {
            return copy(offset, 0, record * count);
        }
        let first = at.saturating_sub(offset) / record;
        let end = (at + chunk.len()).saturating_sub(offset).div_ceil(record).min(count);
        for index in first..end {
            copy(offset + index * record, index * self.kept, self.kept);
        }
    }
}
