//! The layout of an AAS file.
//!
//! The file begins with `EAAS`, a version, the map's checksum, and the offset and length of each of
//! fourteen lumps. Version 5 scrambles the checksum and that table; otherwise it equals version 4.
//! A lump is an array of little-endian records, and record 0 of most lumps is a placeholder. A
//! negative face or edge number means that face or edge, reversed.
//!
//! Records are read straight from the file's bytes, so the geometry, which is most of a file and is
//! hardly needed, is never copied.

use std::marker::PhantomData;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use q3_abi::bot::{AreaContents, AreaFlags, Presence};
use q3_base::{Bounds, Vec3};

use super::LoadError;

/// The most areas, planes, nodes, links or clusters. OpenArena's largest map has 65,193 nodes.
const MAX_RECORDS: usize = 1 << 20;
/// The most vertices, edges, faces or list entries; these cost time but no memory.
const MAX_GEOMETRY: usize = 1 << 23;
/// One route may search a cluster once for each of its portals. Real maps have about a hundred.
const MAX_PORTALS: usize = 4096;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Directory {
    map_checksum: i32,
    /// The offset and length of each lump.
    lumps: [[u32; 2]; 14],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct PlaneRecord {
    pub normal: Vec3,
    pub distance: f32,
    axis: i32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct FaceRecord {
    pub plane: i32,
    pub flags: u32,
    pub edge_count: i32,
    pub first_edge: i32,
    pub front_area: i32,
    pub back_area: i32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct ShapeRecord {
    number: i32,
    pub face_count: i32,
    pub first_face: i32,
    pub bounds: Bounds,
    pub centre: Vec3,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct AreaRecord {
    pub contents: AreaContents,
    pub flags: AreaFlags,
    pub presence: Presence,
    /// A cluster's number, or minus a portal's.
    pub cluster: i32,
    pub slot: i32,
    pub link_count: i32,
    pub first_link: i32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct LinkRecord {
    pub to: i32,
    pub face: i32,
    pub edge: i32,
    pub start: Vec3,
    pub end: Vec3,
    pub travel_type: i32,
    pub time: u16,
    padding: u16,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct NodeRecord {
    pub plane: i32,
    /// Front, then back: a node's number, minus an area's, or 0 for solid.
    pub children: [i32; 2],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct PortalRecord {
    pub area: i32,
    pub clusters: [i32; 2],
    pub slots: [i32; 2],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct ClusterRecord {
    area_count: i32,
    pub routable_count: i32,
    pub portal_count: i32,
    pub first_portal: i32,
}

/// An array of records inside the file.
#[derive(Clone, Copy)]
pub struct Lump<'a, T> {
    name: &'static str,
    bytes: &'a [u8],
    holds: PhantomData<T>,
}

impl<'a, T: Pod> Lump<'a, T> {
    fn new(
        file: &'a [u8],
        [offset, length]: [u32; 2],
        name: &'static str,
        limit: usize,
    ) -> Result<Self, LoadError> {
        let rest = file.get(offset as usize..).unwrap_or_default();
        let bytes = rest.get(..length as usize).ok_or_else(|| {
            LoadError::corrupt(format_args!("the {name} reach past the end of the file"))
        })?;
        // Bytes after the last whole record are ignored, here as in other servers.
        let lump = Self { name, bytes, holds: PhantomData };
        LoadError::check_limit(name, lump.len(), limit)?;
        Ok(lump)
    }

    pub fn len(self) -> usize {
        self.bytes.len() / size_of::<T>()
    }

    pub fn iter(self) -> impl ExactSizeIterator<Item = T> + use<'a, T> {
        self.bytes.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned)
    }

    /// Every record, with zeros for the placeholder, whose contents mean nothing.
    pub fn with_blank_placeholder(self) -> impl Iterator<Item = T> + use<'a, T> {
        self.iter()
            .enumerate()
            .map(|(number, record)| if number == 0 { T::zeroed() } else { record })
    }

    /// Checks that this lump has the records from `first` on. An empty list may start anywhere.
    pub fn range(self, first: i32, count: i32) -> Result<Range<usize>, LoadError> {
        match (usize::try_from(first), usize::try_from(count)) {
            (Ok(first), Ok(count)) if first + count <= self.len() => Ok(first..first + count),
            (_, Ok(0)) => Ok(0..0),
            _ => Err(self.lacks(first, count)),
        }
    }

    #[cold]
    fn lacks(self, first: i32, count: i32) -> LoadError {
        let wanted = match count {
            1 => format!("number {first}"),
            _ => format!("{count} from number {first} on"),
        };
        LoadError::corrupt(format_args!("it has {} {} but uses {wanted}", self.len(), self.name))
    }

    /// Checks that this lump has a record with this number.
    pub fn index(self, number: i32) -> Result<usize, LoadError> {
        Ok(self.range(number, 1)?.start)
    }

    pub fn slice(self, first: i32, count: i32) -> Result<Self, LoadError> {
        let Range { start, end } = self.range(first, count)?;
        Ok(Self { bytes: &self.bytes[start * size_of::<T>()..end * size_of::<T>()], ..self })
    }

    pub fn get(self, number: i32) -> Result<T, LoadError> {
        Ok(bytemuck::pod_read_unaligned(self.slice(number, 1)?.bytes))
    }

    /// Checks that lists of these lengths fit side by side in this lump.
    ///
    /// Lists that overlapped could make the work grow with the square of the file's size.
    pub fn check_shares(self, counts: impl Iterator<Item = i32>) -> Result<(), LoadError> {
        let total: i64 = counts.map(|count| i64::from(count.max(0))).sum();
        if total > self.len() as i64 {
            let (len, name) = (self.len(), self.name);
            return Err(LoadError::corrupt(format_args!("it has {len} {name} but uses {total}")));
        }
        Ok(())
    }
}

/// A file whose header is sound and whose lumps lie inside it.
pub struct File<'a> {
    pub vertices: Lump<'a, Vec3>,
    /// Each even plane is followed by its reverse.
    pub planes: Lump<'a, PlaneRecord>,
    pub edges: Lump<'a, [i32; 2]>,
    pub face_edges: Lump<'a, i32>,
    pub faces: Lump<'a, FaceRecord>,
    pub area_faces: Lump<'a, i32>,
    pub shapes: Lump<'a, ShapeRecord>,
    pub areas: Lump<'a, AreaRecord>,
    pub links: Lump<'a, LinkRecord>,
    pub nodes: Lump<'a, NodeRecord>,
    pub portals: Lump<'a, PortalRecord>,
    pub cluster_portals: Lump<'a, i32>,
    pub clusters: Lump<'a, ClusterRecord>,
}

impl<'a> File<'a> {
    /// Finds the lumps of a file that must belong to the map with this checksum.
    pub fn open(file: &'a [u8], map_checksum: i32) -> Result<Self, LoadError> {
        let Directory { map_checksum: checksum, lumps } = read_directory(file)?;
        if checksum != map_checksum {
            return Err(LoadError::Stale { file: checksum, map: map_checksum });
        }
        // Lump 0 holds the player sizes that the compiler used, which nothing reads.
        Ok(Self {
            vertices: Lump::new(file, lumps[1], "vertices", MAX_GEOMETRY)?,
            planes: Lump::new(file, lumps[2], "planes", MAX_RECORDS)?,
            edges: Lump::new(file, lumps[3], "edges", MAX_GEOMETRY)?,
            face_edges: Lump::new(file, lumps[4], "edges of faces", MAX_GEOMETRY)?,
            faces: Lump::new(file, lumps[5], "faces", MAX_GEOMETRY)?,
            area_faces: Lump::new(file, lumps[6], "faces of areas", MAX_GEOMETRY)?,
            shapes: Lump::new(file, lumps[7], "area shapes", MAX_RECORDS)?,
            areas: Lump::new(file, lumps[8], "areas", MAX_RECORDS)?,
            links: Lump::new(file, lumps[9], "links", MAX_RECORDS)?,
            nodes: Lump::new(file, lumps[10], "nodes", MAX_RECORDS)?,
            portals: Lump::new(file, lumps[11], "portals", MAX_PORTALS)?,
            cluster_portals: Lump::new(file, lumps[12], "portals of clusters", 2 * MAX_PORTALS)?,
            clusters: Lump::new(file, lumps[13], "clusters", MAX_RECORDS)?,
        })
    }
}

fn read_directory(file: &[u8]) -> Result<Directory, LoadError> {
    let cut_short = || LoadError::corrupt("it ends inside its header");
    let rest = file.strip_prefix(b"EAAS").ok_or(LoadError::NotAas)?;
    let (version, rest) = rest.split_first_chunk().ok_or_else(cut_short)?;
    let mut bytes: [u8; size_of::<Directory>()] = *rest.first_chunk().ok_or_else(cut_short)?;
    match i32::from_le_bytes(*version) {
        4 => {}
        5 => bytes.iter_mut().zip(0_u8..).for_each(|(byte, at)| *byte ^= at.wrapping_mul(119)),
        other => return Err(LoadError::Version(other)),
    }
    Ok(bytemuck::pod_read_unaligned(&bytes))
}
