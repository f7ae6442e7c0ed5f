//! A loaded map, and the questions that it answers.

use std::cell::Cell;
use std::io::Read;
use std::ops::Range;

use q3_abi::{Contents, Trace};
use q3_base::{Bounds, Vec3, prefetch};

use crate::brush::Brushes;
use crate::error::MapError;
use crate::file::{Lumps, Purpose};
use crate::lanes::WideBounds;
use crate::nearby::Nearby;
use crate::patch::Patch;
use crate::probe::{Probe, Sweep, unobstructed};
use crate::sieve::Reaches;
use crate::tree::{Child, Leaf, ROOT, TouchedLeaves, Tree};
use crate::visibility::{Cluster, Visibility, VisibleClusters};

/// One of a map's models: the world, or a door, lift or trigger.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ModelId(u8);

impl ModelId {
    /// Model 0.
    pub const WORLD: Self = Self(0);

    /// The number after the `*` in its name.
    pub fn index(self) -> usize {
        usize::from(self.0)
    }
}

/// Switches for debugging a map. Both are on by default.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// Whether patches are solid (the opposite of `cm_noCurves`).
    pub curves: bool,
    /// Whether they also stop points (`cm_playerCurveClip`, despite its name).
    pub curves_stop_points: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { curves: true, curves_stop_points: true }
    }
}

/// The matter in a leaf or a model: its part of [`Map::members`], brushes before patches.
#[derive(Clone, Copy, Default)]
pub(crate) struct Group {
    pub first_brush: u32,
    pub first_patch: u32,
    pub end: u32,
}

impl Group {
    #[inline]
    pub fn brushes(self) -> Range<usize> {
        self.first_brush as usize..self.first_patch as usize
    }

    #[inline]
    pub fn patches(self) -> Range<usize> {
        self.first_patch as usize..self.end as usize
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Model {
    pub bounds: Bounds,
    pub group: Group,
}

/// The geometry of one map. No query allocates, panics or hangs, whatever numbers it is given.
pub struct Map {
    pub(crate) tree: Tree,
    /// The matter in each leaf.
    pub(crate) groups: Vec<Group>,
    pub(crate) models: Vec<Model>,
    /// Numbers of brushes and patches: those of the leaves in order, then those of the models.
    pub(crate) members: Vec<u32>,
    pub(crate) member_reaches: Reaches,
    pub(crate) nearby: Nearby,
    pub(crate) brushes: Brushes,
    pub(crate) patches: Vec<Patch>,
    pub(crate) visibility: Visibility,
    pub(crate) area_count: usize,
    pub(crate) entity_text: Vec<u8>,
    pub(crate) options: Cell<Options>,
    /// The number of the latest search.
    pub(crate) stamp: Cell<u64>,
    pub(crate) shortcuts: Cell<bool>,
}

impl Map {
    /// Loads a BSP file of `length` bytes in one forward pass. On success it has read them all.
    pub fn read(mut reader: impl Read, length: u64) -> Result<Self, MapError> {
        crate::load::build(Lumps::read(&mut reader, length, Purpose::Collision)?)
    }

    /// Changes how later queries treat patches.
    pub fn set_options(&self, options: Options) {
        self.options.set(options);
    }

    /// With `false`, queries take the plain, slow way to the same answers. This is for tests.
    pub fn set_shortcuts(&self, shortcuts: bool) {
        self.shortcuts.set(shortcuts);
    }

    /// The text that lists the map's entities, up to its first NUL.
    pub fn entity_text(&self) -> &[u8] {
        &self.entity_text
    }

    /// How many models there are, the world included.
    pub fn model_count(&self) -> usize {
        self.models.len()
    }

    /// The model with this number, if there is one.
    pub fn model(&self, index: impl TryInto<usize>) -> Option<ModelId> {
        let index = index.try_into().ok().filter(|&index| index < self.models.len())?;
        Some(ModelId(index as u8))
    }

    /// A model's extent, with a unit to spare on each side.
    pub fn model_bounds(&self, model: ModelId) -> Bounds {
        self.model_data(model).bounds
    }

    /// Sweeps a shape through the world. The trace's `entity` is left at 0.
    pub fn trace(&self, sweep: &Sweep) -> Trace {
        let mut trace = unobstructed();
        let probe = Probe::new(sweep, sweep.capsule(), self.shortcuts.get());
        self.clip_to_model(&probe, ModelId::WORLD, &mut trace);
        trace.end = if trace.fraction == 1.0 { sweep.end } else { sweep.point_at(trace.fraction) };
        trace
    }

    /// What the world is made of at `point`. Patches have no volume, so they never count.
    pub fn contents(&self, point: Vec3) -> Contents {
        if self.shortcuts.get() && self.is_in_the_open(point) {
            return Contents::empty();
        }
        self.model_contents(ModelId::WORLD, point)
    }

    /// Starts to fetch what a short sweep will need, if its box has this lowest corner.
    #[inline]
    pub fn prefetch(&self, corner: Vec3) {
        if let Some(around) = self.nearby.grid.around(WideBounds::new(Bounds::new(corner, corner)))
        {
            prefetch(around.pieces);
            if let Some(node) = self.tree.node(around.entrance) {
                prefetch(node);
            }
        }
    }

    /// The leaf that holds `point`.
    pub fn leaf_at(&self, point: Vec3) -> Leaf {
        self.tree.leaves
            [self.tree.leaf_at(self.entrance(WideBounds::new(Bounds::new(point, point))), point)]
    }

    /// The leaves that a box touches, solid ones included; there is always at least one.
    #[inline]
    pub fn leaves_touching(&self, bounds: Bounds) -> TouchedLeaves<'_> {
        self.tree.touched_leaves(self.entrance(WideBounds::new(bounds)), &bounds)
    }

    /// What may be visible from a cluster. As in ioquake3, no cluster sees what cluster 0 sees.
    #[inline]
    pub fn visible_from(&self, cluster: Option<Cluster>) -> VisibleClusters<'_> {
        self.visibility.row(cluster)
    }

    /// How many clusters there are.
    pub fn cluster_count(&self) -> usize {
        self.visibility.cluster_count
    }

    /// How many areas there are; at most 256.
    pub fn area_count(&self) -> usize {
        self.area_count
    }

    /// A model of another map is empty.
    pub(crate) fn model_data(&self, model: ModelId) -> Model {
        self.models.get(model.index()).copied().unwrap_or_default()
    }

    /// The lowest node that is known to lie above every leaf that a box touches.
    #[inline]
    pub(crate) fn entrance(&self, bounds: WideBounds) -> Child {
        let around = self.nearby.grid.around(bounds).filter(|_| self.shortcuts.get());
        around.map_or(ROOT, |around| around.entrance)
    }

    /// The position of each of a group's members, and its number among brushes and then patches.
    pub(crate) fn pieces_in(&self, group: Group) -> impl Iterator<Item = (usize, usize)> {
        let piece = |offset: usize| move |at: usize| (at, offset + self.members[at] as usize);
        group.brushes().map(piece(0)).chain(group.patches().map(piece(self.brushes.list.len())))
    }
}

impl std::fmt::Debug for Map {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        (formatter.debug_struct("Map"))
            .field("leaves", &self.groups.len())
            .field("brushes", &self.brushes.list.len())
            .field("patches", &self.patches.len())
            .field("models", &self.models.len())
            .finish_non_exhaustive()
    }
}
