//! Joins the leaves that a player swims in into convex areas.

use q3_convex::{Cell, Groups, Index, Plane};

use super::Area;
use crate::limits::{Budget, Error};
use crate::space::Space;

/// How far one leaf may reach through another's wall for the two to count as convex. A swimmer
/// slides past a corner of this size.
const SLACK: f64 = 2.0;
/// Joining compares every corner with every face, so an area takes no more faces than this.
const MAX_FACES: usize = 96;

pub fn add(space: &mut Space, areas: &mut Vec<Area>, steps: &Budget) -> Result<(), Error> {
    let mut leaves: Vec<_> =
        space.leaves.iter_mut().filter(|leaf| leaf.cell.is_some() && leaf.area.is_none()).collect();
    let mut cells: Vec<Cell> = leaves.iter().filter_map(|it| it.cell.as_deref().cloned()).collect();
    let index = Index::new(leaves.iter().map(|leaf| leaf.extent));
    let mut pairs = Vec::new();
    for (own, leaf) in leaves.iter().enumerate() {
        let near = index.touching(leaf.extent.grown([0.125; 3].into()));
        steps.spend(near.len())?;
        let alike =
            near.into_iter().filter(|&other| other > own && leaves[other].fill == leaf.fill);
        pairs.extend(alike.map(|other| [own, other]));
    }
    let mut groups = Groups::new(leaves.len());
    let mut has_grown = true;
    while std::mem::take(&mut has_grown) {
        steps.spend(MAX_FACES * pairs.len())?;
        for pair in &pairs {
            let [first, second] = pair.map(|member| groups.leader(member));
            if first != second
                && let Some(joined) = joined(&cells[first], &cells[second])
            {
                cells[groups.join(first, second)] = joined;
                has_grown = true;
            }
        }
    }
    for own in 0..leaves.len() {
        leaves[own].area = leaves[groups.leader(own)].area.or_else(|| {
            areas.push(Area::new(leaves[own].fill, Vec::new()));
            Some(areas.len() - 1)
        });
    }
    Ok(())
}

/// The two as one, if they meet in a face and neither reaches through another face of the other.
fn joined(first: &Cell, second: &Cell) -> Option<Cell> {
    let shared = *first.planes().find(|&&plane| second.planes().any(|&other| other == -plane))?;
    let is_outer = |plane: &Plane| !plane.coincides_with(&shared);
    let holds = |cell: &Cell, other: &Cell| {
        let mut walls = cell.planes().filter(|plane| is_outer(plane));
        walls.all(|wall| other.corners().all(|corner| wall.height_of(corner) <= SLACK))
    };
    let faces = first.faces.iter().chain(&second.faces).filter(|(plane, _)| is_outer(plane));
    (faces.clone().count() <= MAX_FACES && holds(first, second) && holds(second, first))
        .then(|| Cell { faces: faces.cloned().collect() })
}
