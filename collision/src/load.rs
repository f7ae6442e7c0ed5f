//! Turns a file's records into a map, checking every reference so that queries need not.

use std::cell::Cell;
use std::mem::take;
use std::ops::Range;

use q3_base::{Bounds, Vec3};

use crate::areas::{Area, MAX_AREAS};
use crate::brush::{AXIAL_SIDES, Brush, Brushes, Side};
use crate::error::MapError;
use crate::file::{Lump, Lumps, MAX_RECORDS, Run};
use crate::lanes::WideBounds;
use crate::map::{Group, Map, Model};
use crate::nearby::Nearby;
use crate::patch::{Patch, PatchMaker};
use crate::plane::Plane;
use crate::sieve::Reaches;
use crate::tree::{Child, Leaf, Node, Tree};
use crate::visibility::{Cluster, Visibility};

/// Queries recurse through the tree. OpenArena's deepest has 74 levels.
const MAX_DEPTH: usize = 1024;
/// The most list entries in all. Leaves and brushes may share entries, so the file's size does not
/// limit this sum, on which the cost of a query depends.
const MAX_REFERENCES: usize = 8 * MAX_RECORDS;

pub(crate) fn build(mut lumps: Lumps) -> Result<Map, MapError> {
    let (patches, patch_numbers) = patches(&lumps)?;
    (lumps.vertices, lumps.surfaces) = Default::default();

    let mut loader = Loader {
        lumps: &lumps,
        patch_numbers,
        reached: vec![false; lumps.nodes.len()],
        references: 0,
        tree: Tree {
            nodes: Vec::with_capacity(lumps.nodes.len()),
            leaves: Vec::with_capacity(lumps.nodes.len() + 1),
        },
        groups: Vec::with_capacity(lumps.nodes.len() + 1),
        members: Vec::with_capacity(lumps.leaf_brushes.len()),
    };
    let area_count = count_named(lumps.leaves.iter().map(|leaf| leaf.area), "areas", MAX_AREAS)?;
    let clusters = lumps.leaves.iter().map(|leaf| leaf.cluster);
    let cluster_count = count_named(clusters, "clusters", MAX_RECORDS)?;
    loader.add_node(0, 1)?;
    let models = (0..lumps.models.len()).map(|index| loader.model(index));
    let models = models.collect::<Result<_, _>>()?;
    let Loader { tree, groups, mut members, .. } = loader;
    members.shrink_to_fit();

    let mut entity_text = take(&mut lumps.entities);
    entity_text.truncate(entity_text.iter().take_while(|&&byte| byte != 0).count());
    let mut map = Map {
        visibility: Visibility::new(take(&mut lumps.visibility), cluster_count)?,
        brushes: brushes(lumps)?,
        tree,
        groups,
        models,
        members,
        patches,
        area_count,
        entity_text,
        options: Cell::default(),
        stamp: Cell::default(),
        shortcuts: Cell::new(true),
        member_reaches: Reaches::default(),
        nearby: Nearby::default(),
    };
    (map.member_reaches, map.nearby) = (member_reaches(&map), Nearby::new(&map));
    Ok(map)
}

fn member_reaches(map: &Map) -> Reaches {
    let reaches: Vec<Bounds> = (map.brushes.list.iter().map(Brush::reach))
        .chain(map.patches.iter().map(|patch| patch.reach))
        .collect();
    let mut pieces = vec![0; map.members.len()];
    for &group in map.groups.iter().chain(map.models.iter().map(|model| &model.group)) {
        map.pieces_in(group).for_each(|(position, piece)| pieces[position] = piece as u32);
    }
    Reaches::new(pieces.len(), |position| reaches[pieces[position] as usize])
}

/// The lump and number of a record, for the error message if a reference in it is out of range.
#[derive(Clone, Copy)]
struct Entry(Lump, usize);

impl Entry {
    #[inline]
    fn index(self, index: i32, target: Lump, count: usize) -> Result<usize, MapError> {
        let Self(lump, entry) = self;
        match usize::try_from(index) {
            Ok(index) if index < count => Ok(index),
            _ => Err(MapError::BadIndex { lump, entry, target, index, count }),
        }
    }

    #[inline]
    fn run(self, run: Run, target: Lump, count: usize) -> Result<Range<usize>, MapError> {
        let (Self(lump, entry), Run { first, count: run }) = (self, run);
        match (usize::try_from(first), usize::try_from(run)) {
            (_, Ok(0)) => Ok(0..0),
            (Ok(first), Ok(run)) if first + run <= count => Ok(first..first + run),
            _ => Err(MapError::BadRun { lump, entry, target, first, run, count }),
        }
    }

    #[inline]
    fn shader(self, index: i32, lumps: &Lumps) -> Result<&crate::file::Shader, MapError> {
        Ok(&lumps.shaders[self.index(index, Lump::Shaders, lumps.shaders.len())?])
    }
}

#[inline]
fn limited(lump: Lump, what: &'static str, count: usize, limit: usize) -> Result<usize, MapError> {
    if count > limit { Err(MapError::TooMany { lump, what, count, limit }) } else { Ok(count) }
}

/// How many areas or clusters the leaves speak of.
fn count_named(
    numbers: impl Iterator<Item = i32>,
    what: &'static str,
    limit: usize,
) -> Result<usize, MapError> {
    let highest = numbers.max().and_then(|highest| usize::try_from(highest).ok());
    limited(Lump::Leaves, what, highest.map_or(0, |highest| highest + 1), limit)
}

fn brushes(lumps: Lumps) -> Result<Brushes, MapError> {
    let plane_of = |side: usize| {
        Entry(Lump::BrushSides, side).index(
            lumps.sides[side].plane,
            Lump::Planes,
            lumps.planes.len(),
        )
    };
    let mut sides = Vec::with_capacity(lumps.sides.len());
    for (index, side) in lumps.sides.iter().enumerate() {
        let entry = Entry(Lump::BrushSides, index);
        // A side without a plane is a fault only if a brush uses it, which is checked below.
        let plane = plane_of(index).unwrap_or(0) as u32;
        sides.push(Side { plane, surface_flags: entry.shader(side.shader, &lumps)?.surface_flags });
    }
    let mut list = Vec::with_capacity(lumps.brushes.len());
    let mut references = 0;
    for (index, brush) in lumps.brushes.iter().enumerate() {
        let entry = Entry(Lump::Brushes, index);
        let own = entry.run(brush.sides, Lump::BrushSides, sides.len())?;
        references = limited(Lump::Brushes, "sides", references + own.len(), MAX_REFERENCES)?;
        for side in own.clone() {
            plane_of(side)?;
        }
        // As in ioquake3, a brush with too few sides borrows its bounds from the next one's.
        let planes: [Plane; AXIAL_SIDES] = std::array::from_fn(|side| {
            let side = sides.get((brush.sides.first as u32 as usize).saturating_add(side));
            side.map_or_else(Plane::default, |side| lumps.planes[side.plane as usize])
        });
        let bounds = Bounds::new(
            Vec3::from_fn(|axis| -planes[2 * axis].distance),
            Vec3::from_fn(|axis| planes[2 * axis + 1].distance),
        );
        let is_axial = |side: usize| {
            planes[side].normal == Plane::axial(side / 2, [-1.0, 1.0][side % 2], 0.0).normal
        };
        list.push(Brush {
            bounds,
            regular: own.len() >= AXIAL_SIDES
                && (0..AXIAL_SIDES).all(is_axial)
                && WideBounds::new(bounds).is_tame(),
            contents: entry.shader(brush.shader, &lumps)?.contents,
            sides: own.start as u32..own.end as u32,
            stamp: Cell::default(),
        });
    }
    Ok(Brushes { list, sides, planes: lumps.planes })
}

/// The patches, and for each surface its number among them.
fn patches(lumps: &Lumps) -> Result<(Vec<Patch>, Vec<Option<u32>>), MapError> {
    let mut maker = PatchMaker::default();
    let mut patches = Vec::new();
    let mut numbers = vec![None; lumps.surfaces.len()];
    for (index, surface) in lumps.surfaces.iter().enumerate().filter(|(_, it)| it.is_patch()) {
        let entry = Entry(Lump::Surfaces, index);
        let blame = |fault| MapError::BadPatch { entry: index, fault };
        let count = PatchMaker::point_count(surface.patch_width, surface.patch_height);
        let run = Run { first: surface.first_vertex, count: count.map_err(blame)? };
        let points = &lumps.vertices[entry.run(run, Lump::Vertices, lumps.vertices.len())?];
        let shader = entry.shader(surface.shader, lumps)?;
        // A patch without contents stops nothing, so it is not built.
        if !shader.contents.is_empty() {
            numbers[index] = Some(patches.len() as u32);
            patches.push(maker.make(points, surface.patch_width as usize, shader).map_err(blame)?);
        }
    }
    patches.shrink_to_fit();
    Ok((patches, numbers))
}

/// Builds the tree, and the lists of matter in its leaves and in the models.
struct Loader<'a> {
    lumps: &'a Lumps,
    patch_numbers: Vec<Option<u32>>,
    reached: Vec<bool>,
    references: usize,
    tree: Tree,
    groups: Vec<Group>,
    members: Vec<u32>,
}

impl Loader<'_> {
    fn add_node(&mut self, index: usize, depth: usize) -> Result<Child, MapError> {
        limited(Lump::Nodes, "levels or more", depth, MAX_DEPTH)?;
        if std::mem::replace(&mut self.reached[index], true) {
            return Err(MapError::NotATree { node: index });
        }
        let Lumps { nodes, planes, leaves, .. } = self.lumps;
        let entry = Entry(Lump::Nodes, index);
        let plane = planes[entry.index(nodes[index].plane, Lump::Planes, planes.len())?];
        let number = self.tree.nodes.len();
        self.tree.nodes.push(Node { plane, kind: plane.kind(), ..Node::default() });
        for (side, child) in nodes[index].children.into_iter().enumerate() {
            self.tree.nodes[number].first_back_member = self.members.len() as u32;
            self.tree.nodes[number].children[side] = if child < 0 {
                self.add_leaf(entry.index(!child, Lump::Leaves, leaves.len())?)?
            } else {
                self.add_node(entry.index(child, Lump::Nodes, nodes.len())?, depth + 1)?
            };
        }
        Ok(number as Child)
    }

    /// A leaf that several nodes share is added once for each.
    #[inline(never)]
    fn add_leaf(&mut self, index: usize) -> Result<Child, MapError> {
        let Lumps { leaves, leaf_brushes, leaf_surfaces, .. } = self.lumps;
        let (entry, leaf) = (Entry(Lump::Leaves, index), &leaves[index]);
        let brushes = entry.run(leaf.brushes, Lump::LeafBrushes, leaf_brushes.len())?;
        let surfaces = entry.run(leaf.surfaces, Lump::LeafSurfaces, leaf_surfaces.len())?;
        let group = self.add_group(
            brushes.map(|at| (Entry(Lump::LeafBrushes, at), leaf_brushes[at])),
            leaf_surfaces[surfaces].iter().copied(),
        )?;
        self.groups.push(group);
        self.tree.leaves.push(Leaf {
            cluster: u32::try_from(leaf.cluster).ok().map(Cluster),
            area: u8::try_from(leaf.area).ok().map(Area),
        });
        Ok(!(self.groups.len() as Child - 1))
    }

    fn model(&mut self, index: usize) -> Result<Model, MapError> {
        let (entry, model) = (Entry(Lump::Models, index), &self.lumps.models[index]);
        let bounds = model.bounds.grown(1.0);
        if index == 0 {
            // The world's matter is found through the tree.
            return Ok(Model { bounds, group: Group::default() });
        }
        let brushes = entry.run(model.brushes, Lump::Brushes, self.lumps.brushes.len())?;
        let surfaces = entry.run(model.surfaces, Lump::Surfaces, self.patch_numbers.len())?;
        let brushes = brushes.map(|number| (entry, number as i32));
        let group = self.add_group(brushes, surfaces.map(|number| number as i32))?;
        Ok(Model { bounds, group })
    }

    fn add_group(
        &mut self,
        brushes: impl ExactSizeIterator<Item = (Entry, i32)>,
        surfaces: impl ExactSizeIterator<Item = i32>,
    ) -> Result<Group, MapError> {
        self.references += brushes.len() + surfaces.len();
        limited(Lump::Leaves, "brushes and surfaces or more", self.references, MAX_REFERENCES)?;
        let first_brush = self.members.len() as u32;
        for (entry, brush) in brushes {
            self.members.push(entry.index(brush, Lump::Brushes, self.lumps.brushes.len())? as u32);
        }
        let first_patch = self.members.len() as u32;
        for surface in surfaces {
            // Released maps list surfaces that do not exist, such as -1. There is nothing to hit.
            let patch = usize::try_from(surface).ok().and_then(|it| *self.patch_numbers.get(it)?);
            self.members.extend(patch);
        }
        Ok(Group { first_brush, first_patch, end: self.members.len() as u32 })
    }
}
