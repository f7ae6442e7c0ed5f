//! Joins tiles into floors that a bot can cross in any straight line.
//!
//! Two floors become one if together they are still convex as seen from above, and a player can
//! walk over all of the seam between them. The longest seams close first, which keeps floors plump.

use std::mem::take;

use q3_convex::{Extent, Groups, Outline};
use rayon::prelude::*;

use super::tiling::GAP;
use super::{Contact, Tile, Tiling};
use crate::limits::{Budget, Error};
use crate::space::Space;

/// How much of a floor's outline may be no floor, in square units. This lets the chips around
/// curves join their neighbours, and is far less than any pillar or hole takes.
const SLACK: f64 = 32.0;
/// A bot takes the exit that is nearest to its goal, however far from itself, so it makes detours
/// in a floor that is much longer than this.
const LONGEST: f64 = 512.0;

/// Where two tiles or floors meet, as seen from above.
struct Seam {
    between: [usize; 2],
    length: f64,
    is_walkable: bool,
}

struct Floor {
    outline: Outline,
    covered: f64,
    extent: Extent,
    /// The last round in which it grew.
    grew_in: usize,
}

impl Floor {
    fn joined(&self, other: &Self, round: usize) -> Option<Self> {
        let extent = self.extent.union(other.extent);
        let length = |extent: &Extent| extent.size().max_element();
        if length(&extent) > LONGEST.max(length(&self.extent)).max(length(&other.extent)) + GAP {
            return None;
        }
        let outline =
            Outline::around([self, other].iter().flat_map(|it| &it.outline.corners).copied());
        let covered = self.covered + other.covered;
        let is_convex = (outline.area() - covered).abs() <= SLACK;
        is_convex.then_some(Self { outline, covered, extent, grew_in: round })
    }
}

pub fn merge(space: &Space, tiles: Vec<Tile>, steps: &Budget) -> Result<Vec<Vec<Tile>>, Error> {
    let tiling = Tiling::new(space, tiles.iter().collect());
    let seams = (0..tiles.len()).into_par_iter().map(|it| seams_of(&tiling, it, steps));
    let mut seams: Vec<Seam> =
        seams.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect();
    let alone = |Tile { outline, extent, .. }: &Tile| Floor {
        outline: outline.clone(),
        covered: outline.area(),
        extent: *extent,
        grew_in: 0,
    };
    let mut floors: Vec<Floor> = tiles.iter().map(alone).collect();
    let mut groups = Groups::new(tiles.len());
    // A floor grows once in a round, since its seams must then be added up afresh.
    for round in 1.. {
        steps.spend(4 * seams.len())?;
        seams = add_up(seams, &mut groups);
        let is_news = |seam: &&Seam| seam.between.iter().any(|&it| floors[it].grew_in == round - 1);
        let mut open: Vec<&Seam> =
            seams.iter().filter(|it| it.is_walkable).filter(is_news).collect();
        if open.is_empty() {
            break;
        }
        open.sort_by(|a, b| b.length.total_cmp(&a.length));
        for &Seam { between: [first, second], .. } in open {
            if floors[first].grew_in < round
                && floors[second].grew_in < round
                && let Some(joined) = floors[first].joined(&floors[second], round)
            {
                floors[second].grew_in = round;
                floors[groups.join(first, second)] = joined;
            }
        }
    }
    let mut members: Vec<Vec<Tile>> = floors.iter().map(|_| Vec::new()).collect();
    for (number, tile) in tiles.into_iter().enumerate() {
        members[groups.leader(number)].push(tile);
    }
    Ok(members.iter_mut().filter(|tiles| !tiles.is_empty()).map(take).collect())
}

/// One seam for each pair of floors that meet.
fn add_up(mut seams: Vec<Seam>, groups: &mut Groups) -> Vec<Seam> {
    for seam in &mut seams {
        let [first, second] = seam.between.map(|member| groups.leader(member));
        seam.between = [first.min(second), first.max(second)];
    }
    seams.retain(|seam| seam.between[0] != seam.between[1]);
    seams.sort_by_key(|seam| seam.between);
    seams.dedup_by(|next, kept| {
        let is_same = next.between == kept.between;
        if is_same {
            kept.length += next.length;
            kept.is_walkable &= next.is_walkable;
        }
        is_same
    });
    seams
}

/// The seams between a tile and the later tiles of the same fill.
fn seams_of(tiling: &Tiling<'_>, own: usize, steps: &Budget) -> Result<Vec<Seam>, Error> {
    let is_wanted =
        |other: usize| other > own && tiling.tiles[other].fill == tiling.tiles[own].fill;
    let edges = tiling.edges_of(own, is_wanted, steps)?;
    let seams = edges.iter().flat_map(|edge| {
        edge.contacts.iter().map(|&Contact { other, shares: [from, to], is_walkable }| Seam {
            between: [own, other],
            length: (to - from) * edge.length(),
            is_walkable,
        })
    });
    Ok(seams.collect())
}
