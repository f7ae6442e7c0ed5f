//! The clusters and areas that each entity touches, which decide who is sent it.
//!
//! A player is linked with every user command but looked at once a frame, and most other entities
//! are linked again where they already were. So a placement is worked out only when asked for.

use arrayvec::ArrayVec;
use q3_abi::{EntityNum, MAX_ENTITIES};
use q3_base::{Bounds, prefetch};
use q3_collision::{Area, AreaPortals, Cluster, Map, VisibleClusters};

/// An entity in this many leaves is large enough to be sent to everyone in its areas.
const MAX_CLUSTERS: usize = 16;

/// Where an entity is, as far as visibility goes.
#[derive(Clone, Debug, Default)]
pub struct Placement {
    /// A door stands in two.
    pub areas: [Option<Area>; 2],
    clusters: ArrayVec<Cluster, MAX_CLUSTERS>,
}

impl Placement {
    fn new(bounds: Bounds, map: &Map) -> Self {
        let mut placement = Self::default();
        for leaf in map.leaves_touching(bounds).iter() {
            if leaf.area.is_some() {
                let is_second = placement.areas[0].is_some() && placement.areas[0] != leaf.area;
                placement.areas[usize::from(is_second)] = leaf.area;
            }
            if !placement.clusters.is_full() {
                placement.clusters.extend(leaf.cluster);
            }
        }
        placement
    }

    /// Whether a viewer in `area`, who may see `clusters`, may see the entity.
    #[inline]
    pub fn is_visible(
        &self,
        clusters: VisibleClusters<'_>,
        area: Option<Area>,
        portals: &AreaPortals,
    ) -> bool {
        (self.clusters.iter().any(|&cluster| clusters.contains(cluster)) || self.clusters.is_full())
            && self.areas.iter().any(|&own| portals.connected(area, own))
    }
}

#[derive(Clone, Default)]
struct Entry {
    bounds: Bounds,
    is_stale: bool,
    placement: Placement,
}

/// The placement of every entity.
pub struct Placements(Vec<Entry>);

impl Placements {
    /// With no entity anywhere.
    pub fn new() -> Self {
        Self(vec![Entry::default(); MAX_ENTITIES])
    }

    /// Starts to fetch what [`Self::moved`] will need.
    pub fn prefetch(&self, entity: EntityNum) {
        prefetch(&self.0[entity.index()]);
    }

    /// Notes where an entity has been linked.
    pub fn moved(&mut self, entity: EntityNum, bounds: Bounds) {
        let entry = &mut self.0[entity.index()];
        entry.is_stale |= entry.bounds != bounds;
        entry.bounds = bounds;
    }

    /// Where an entity was last linked.
    pub fn of(&mut self, entity: EntityNum, map: &Map) -> &Placement {
        let entry = &mut self.0[entity.index()];
        if std::mem::take(&mut entry.is_stale) {
            entry.placement = Placement::new(entry.bounds, map);
        }
        &entry.placement
    }
}
