//! Which tiles adjoin which, as seen from above, and whether a player can walk between them.

use q3_convex::{DVec2, DVec3, Index};

use super::Tile;
use crate::limits::{Budget, Error};
use crate::player::{HOVER, STEP};
use crate::scene::Traits;
use crate::space::Space;

/// How far beyond a tile's edge its neighbour is looked for.
pub const GAP: f64 = 1.0 / 16.0;
/// Tiles further above each other than this are on different storeys, and do not adjoin.
const STOREY: f64 = 39.0;

pub struct Tiling<'a> {
    space: &'a Space,
    pub tiles: Vec<&'a Tile>,
    index: Index,
}

/// One side of a tile.
pub struct Edge {
    ends: [DVec2; 2],
    /// The direction that leads off the tile.
    pub out: DVec2,
    pub contacts: Vec<Contact>,
}

/// The part of an edge beyond which another tile lies.
pub struct Contact {
    pub other: usize,
    /// Where it begins and ends, as shares of the edge.
    pub shares: [f64; 2],
    pub is_walkable: bool,
}

impl Edge {
    pub fn at(&self, share: f64) -> DVec2 {
        self.ends[0] + (self.ends[1] - self.ends[0]) * share
    }

    pub fn length(&self) -> f64 {
        self.ends[0].distance(self.ends[1])
    }
}

impl<'a> Tiling<'a> {
    pub fn new(space: &'a Space, tiles: Vec<&'a Tile>) -> Self {
        Self { space, index: Index::new(tiles.iter().map(|tile| tile.extent)), tiles }
    }

    /// The edges of a tile, each with its contacts among the tiles that are wanted.
    pub fn edges_of(
        &self,
        own: usize,
        is_wanted: impl Fn(usize) -> bool,
        steps: &Budget,
    ) -> Result<Vec<Edge>, Error> {
        let tile = self.tiles[own];
        let mut near = self.index.touching(tile.extent.grown(DVec3::new(GAP, GAP, STOREY)));
        steps.spend(near.len() * tile.polygon.corners.len())?;
        near.retain(|&other| other != own && is_wanted(other));
        let edges = tile.polygon.edges().map(|(from, to)| {
            let (from, to) = (from.truncate(), to.truncate());
            let out = -(to - from).normalize_or_zero().perp();
            let mut edge = Edge { ends: [from, to], out, contacts: Vec::new() };
            for &other in &near {
                let beyond = self.tiles[other];
                if let Some(shares) = beyond.outline.crossing(from + out * GAP, to + out * GAP)
                    && (shares[1] - shares[0]) * edge.length() > 4.0 * GAP
                {
                    self.add_contacts(&mut edge, [tile, beyond], other, shares);
                }
            }
            edge
        });
        Ok(edges.collect())
    }

    /// Beside a ramp only a part of the contact is low enough for a step, so it is cut there.
    fn add_contacts(&self, edge: &mut Edge, tiles: [&Tile; 2], other: usize, shares: [f64; 2]) {
        let heights = |share: f64| tiles.map(|it| it.plane.point_over(edge.at(share)).z + HOVER.z);
        let [first, last] = shares.map(heights).map(|[near, far]| far - near);
        let share_at =
            |rise: f64| shares[0] + (shares[1] - shares[0]) * (rise - first) / (last - first);
        let is_all_low = first.abs().max(last.abs()) <= STEP;
        let mut low = [(first, shares[0]), (last, shares[1])].map(|(rise, share)| {
            if rise.abs() <= STEP { share } else { share_at(STEP.copysign(rise)) }
        });
        if first.min(last) > STEP || first.max(last) < -STEP {
            low = [0.0; 2];
        }
        let middle = (low[0] + low[1]) * 0.5;
        let [near, far] = heights(middle);
        let foot = edge.at(middle) + edge.out * if near < far { -GAP } else { GAP };
        let ceilings = Traits::LOW - tiles[0].fill.traits - tiles[1].fill.traits;
        let is_walkable = (low[1] - low[0]) * edge.length() > 4.0 * GAP
            && ((near - far).abs() < 1.0
                || self
                    .space
                    .trace(foot.extend(near.min(far)), foot.extend(near.max(far)), ceilings)
                    .is_none());
        if is_walkable {
            edge.contacts.push(Contact { other, shares: low, is_walkable });
        }
        if !(is_walkable && is_all_low) {
            edge.contacts.push(Contact { other, shares, is_walkable: false });
        }
    }
}
