//! A uniform grid over the world, for queries about a small box.
//!
//! A box belongs to the cell that holds its lowest corner. Each cell lists the matter that such a
//! box could touch, and names the node at which such a box can enter the tree.

use std::ops::Range;

use q3_base::{Bounds, Vec3};
use wide::{f32x4, i32x4};

use crate::lanes::{WideBounds, widen};
use crate::sieve::{MARGIN, TAME_RANGE};
use crate::tree::{Child, ROOT, Tree};

/// The longest side of a small box: enough for a player who falls for one slow frame.
const SMALL: f32 = 112.0;
/// Smaller cells would cost memory and loading time, and their lists would be hardly shorter.
const MIN_CELL_SIZE: f32 = 96.0;
const CELLS_PER_PIECE: usize = 8;
/// These two bound the memory that a strange map can claim. One that needs more entries has most
/// of its matter in most cells, and goes without a grid.
const MAX_CELLS: usize = 1 << 17;
const MAX_ENTRIES: usize = 1 << 22;

/// A box of cells, as a range on each axis.
type Block = [Range<usize>; 3];

#[derive(Clone, Copy, Default)]
struct Cell {
    /// Where its list begins; the next cell says where it ends.
    first: u32,
    entrance: Child,
}

/// What lies around a small box.
pub(crate) struct Neighbourhood<'a> {
    /// Indices into the reaches that the grid was made from.
    pub pieces: &'a [u32],
    /// The box lies well to one side of every node above this one.
    pub entrance: Child,
}

/// The default grid has no cells, and so knows no neighbourhood.
#[derive(Default)]
pub(crate) struct Grid {
    origin: f32x4,
    cells_per_unit: f32x4,
    counts: [usize; 3],
    /// The counts of cells as a vector, for testing all axes at once. The unused fourth lane is set
    /// to pass that test.
    limits: f32x4,
    cells: Vec<Cell>,
    lists: Vec<u32>,
}

impl Grid {
    /// Sorts the pieces that have a reach into cells that cover `world`.
    pub fn new(world: Bounds, reaches: &[Option<Bounds>], tree: &Tree) -> Self {
        let Bounds { min, max } = world.grown(SMALL);
        if !(0..3).all(|i| -TAME_RANGE < min[i] && min[i] < max[i] && max[i] < TAME_RANGE) {
            return Self::default();
        }
        let counts_for = |size: f32| (max - min).to_array().map(|side| (side / size) as usize + 1);
        let most_cells = (CELLS_PER_PIECE * (reaches.len() + 1)).min(MAX_CELLS);
        let mut size = MIN_CELL_SIZE;
        while counts_for(size).into_iter().fold(1, usize::saturating_mul) > most_cells {
            size *= 1.125;
        }
        let counts @ [x, y, z] = counts_for(size);
        let mut grid = Self {
            origin: widen(min),
            cells_per_unit: f32x4::splat(1.0 / size),
            counts,
            limits: f32x4::from_array([x as f32, y as f32, z as f32, 1.0]),
            cells: vec![Cell::default(); x * y * z + 1],
            lists: Vec::new(),
        };
        let blocks: Vec<Block> = reaches
            .iter()
            .map(|reach| reach.map_or_else(Block::default, |it| grid.block(it)))
            .collect();
        let sizes = blocks.iter().map(|[x, y, z]| x.len() * y.len() * z.len());
        let entries = sizes.fold(0, usize::saturating_add);
        if entries > MAX_ENTRIES {
            return Self::default();
        }
        grid.fill(&blocks, entries);
        grid.mark_entrances(tree, ROOT, counts.map(|count| 0..count));
        grid
    }

    /// What lies around a box, if it is small and within the grid.
    #[inline]
    pub fn around(&self, bounds: WideBounds) -> Option<Neighbourhood<'_>> {
        let (place, sides) = (self.place(bounds.min), bounds.max - bounds.min);
        let inside = place.simd_ge(f32x4::ZERO) & place.simd_lt(self.limits);
        let small = sides.simd_ge(f32x4::ZERO) & sides.simd_le(f32x4::splat(SMALL));
        if !(inside & small).all() {
            return None;
        }
        let [x, y, z, _] = i32x4::to_array(place.fast_trunc_int()).map(|index| index as usize);
        let [cell, next] = self.cells[row_start(self.counts, y, z) + x..].first_chunk()?;
        let pieces = &self.lists[cell.first as usize..next.first as usize];
        Some(Neighbourhood { pieces, entrance: cell.entrance })
    }

    #[inline]
    fn place(&self, point: f32x4) -> f32x4 {
        (point - self.origin) * self.cells_per_unit
    }

    /// The cells whose small boxes could touch `reach`.
    fn block(&self, reach: Bounds) -> Block {
        let low = self.place(widen(reach.min) - f32x4::splat(SMALL + MARGIN)).to_array();
        let high = (self.place(widen(reach.max)) + f32x4::ONE).to_array();
        std::array::from_fn(|axis| {
            let end = (high[axis] as usize).min(self.counts[axis]);
            (low[axis] as usize).min(end)..end
        })
    }

    #[inline]
    fn each_cell(
        cells: &mut [Cell],
        counts: [usize; 3],
        block: &Block,
        mut visit: impl FnMut(&mut Cell),
    ) {
        let [xs, ys, zs] = block;
        for z in zs.clone() {
            for y in ys.clone() {
                cells[row_start(counts, y, z)..][xs.clone()].iter_mut().for_each(&mut visit);
            }
        }
    }

    /// Counts each cell's pieces, then fills its list from the end.
    fn fill(&mut self, blocks: &[Block], entries: usize) {
        for block in blocks {
            Self::each_cell(&mut self.cells, self.counts, block, |cell| cell.first += 1);
        }
        let mut end = 0;
        for cell in &mut self.cells {
            end += cell.first;
            cell.first = end;
        }
        self.lists = vec![0; entries];
        for (block, piece) in blocks.iter().zip(0..) {
            Self::each_cell(&mut self.cells, self.counts, block, |cell| {
                cell.first -= 1;
                self.lists[cell.first as usize] = piece;
            });
        }
    }

    /// Finds the node at which each cell's queries can enter the tree: the first whose plane passes
    /// through the cell or is slanted.
    fn mark_entrances(&mut self, tree: &Tree, child: Child, mut block: Block) {
        if block.iter().any(Range::is_empty) {
            return;
        }
        if let Some(node) = tree.node(child)
            && let Some(axis) = node.axis()
            && node.plane.distance.abs() < TAME_RANGE
        {
            let at = Vec3::splat(node.plane.distance);
            // A sweep also visits a node's far side when its box comes within one unit of the
            // plane.
            let near = self.block(Bounds::new(at, at).grown(1.0 + MARGIN))[axis].clone();
            let Range { start, end } = block[axis];
            let near = near.start.clamp(start, end)..near.end.clamp(start, end);
            for (side, range) in [near.end..end, start..near.start].into_iter().enumerate() {
                block[axis] = range;
                self.mark_entrances(tree, node.children[side], block.clone());
            }
            block[axis] = near;
        }
        Self::each_cell(&mut self.cells, self.counts, &block, |cell| cell.entrance = child);
    }
}

#[inline]
fn row_start(counts: [usize; 3], y: usize, z: usize) -> usize {
    (z * counts[1] + y) * counts[0]
}
