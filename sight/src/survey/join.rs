//! Joins the leaves of each block that touch into rooms, so that a search has few places to visit.

use q3_convex::{Groups, Plane};
use rustc_hash::FxHashMap;

use super::carve::{Carving, Contact, Node};
use crate::rooms::{Branch, Fork, Opening, Room, Rooms};
use crate::spread::Spread;

/// Openings are tested in `f32`, and grown by more than its error.
const ROUNDING: Spread = Spread::ball(0.125);

/// The planes, each once.
#[derive(Default)]
struct Planes {
    list: Vec<Plane>,
    numbers: FxHashMap<[u64; 4], u32>,
}

impl Planes {
    fn number(&mut self, plane: Plane) -> u32 {
        let key = plane.normal.extend(plane.distance).to_array().map(|it| (it + 0.0).to_bits());
        *self.numbers.entry(key).or_insert_with(|| {
            self.list.push(plane);
            self.list.len() as u32 - 1
        })
    }
}

pub fn rooms(Carving { extent, nodes, contacts }: Carving) -> Rooms {
    let mut groups = Groups::new(nodes.len());
    for &Contact { front, back, .. } in &contacts {
        if let (Node::Air { block: Some(one), .. }, Node::Air { block: Some(other), .. }) =
            (&nodes[front], &nodes[back])
            && one == other
        {
            groups.join(front, back);
        }
    }

    let (mut planes, mut forks, mut bounds) = (Planes::default(), Vec::new(), Vec::new());
    let mut branches: Vec<Branch> = Vec::with_capacity(nodes.len());
    for (number, node) in nodes.iter().enumerate() {
        branches.push(match *node {
            Node::Wall => Branch::Wall,
            Node::Air { spread, .. } => {
                let room = match branches.get(groups.leader(number)) {
                    Some(&Branch::Room(room)) => room as usize,
                    _ => bounds.len(),
                };
                bounds.resize(bounds.len().max(room + 1), Spread::EMPTY);
                bounds[room] = bounds[room].union(spread);
                Branch::Room(room as Room)
            }
            Node::Fork { front, back, .. } if branches[front] == branches[back] => branches[front],
            Node::Fork { plane, front, back } => {
                forks.push(Fork {
                    plane: planes.number(plane),
                    front: branches[front],
                    back: branches[back],
                });
                Branch::Fork(forks.len() as u32 - 1)
            }
        });
    }

    // All that leads from one room to another in one plane becomes one opening.
    let mut merged: FxHashMap<(Room, Room, u32), Spread> = FxHashMap::default();
    for Contact { fork, front, back, spread } in contacts {
        let Node::Fork { plane, .. } = nodes[fork] else { continue };
        for (from, to, plane) in [(back, front, plane), (front, back, -plane)] {
            let to = if let Branch::Room(room) = branches[to] { room } else { Opening::WINDOW };
            if let Branch::Room(from) = branches[from]
                && from != to
            {
                let all = merged.entry((from, to, planes.number(plane))).or_insert(spread);
                *all = all.union(spread);
            }
        }
    }
    let mut merged: Vec<_> = merged.into_iter().collect();
    merged.sort_unstable_by_key(|&((from, to, plane), _)| (from, plane, to));
    let mut lists: Vec<Vec<Opening>> = bounds.iter().map(|_| Vec::new()).collect();
    for side in merged.chunk_by(|(a, _), (b, _)| (a.0, a.2) == (b.0, b.2)) {
        let openings = side.iter().map(|&((_, to, plane), spread)| Opening {
            bounds: spread.swept(ROUNDING),
            plane,
            to,
        });
        let (openings, ((room, ..), _)) = (shorten(openings.collect(), &mut lists), side[0]);
        lists[room as usize].extend(openings);
    }
    bounds.resize(lists.len(), Spread::EMPTY);
    let ends = lists.iter().scan(0, |end, list| {
        *end += list.len() as u32;
        Some(*end)
    });
    let (root, starts) =
        (branches.last().copied().unwrap_or(Branch::Wall), [0].into_iter().chain(ends).collect());
    let mut openings = Vec::with_capacity(lists.iter().map(Vec::len).sum());
    openings.extend(lists.into_iter().flatten());
    Rooms { extent, planes: planes.list, forks, root, bounds, openings, starts }
}

/// Puts the openings in one plane of a room into lobbies, until few are left. Each lobby adds a list.
fn shorten(mut openings: Vec<Opening>, lists: &mut Vec<Vec<Opening>>) -> Vec<Opening> {
    const FEW: usize = 4;
    if openings.len() <= FEW {
        return openings;
    }
    let quarters = halve(&mut openings).into_iter().flat_map(halve);
    let lobbies = quarters.map(|quarter| {
        let (bounds, plane) = (all_of(quarter), quarter[0].plane);
        if let [only] = quarter {
            return *only;
        }
        let list = shorten(quarter.to_vec(), lists);
        lists.push(list);
        Opening { bounds, plane, to: lists.len() as Room - 1 }
    });
    lobbies.collect()
}

fn halve(openings: &mut [Opening]) -> [&mut [Opening]; 2] {
    let axis = all_of(openings).extent().size().max_position();
    openings.sort_by(|a, b| a.bounds.0[axis].total_cmp(&b.bounds.0[axis]));
    openings.split_at_mut(openings.len() / 2).into()
}

fn all_of(openings: &[Opening]) -> Spread {
    openings.iter().fold(Spread::EMPTY, |all, opening| all.union(opening.bounds))
}
