//! Flattens a patch's control points into a grid of points that lie on its surface.

use q3_base::{Bounds, Vec3};

use crate::error::PatchFault;

/// Clients keep a grid in an array of this many lines each way.
pub(super) const MAX_LINES: usize = 129;
/// A curve is halved until it strays less than this from a straight line.
const FLATNESS: f32 = 16.0;
/// Points this close on every axis are the same point.
const SAME_POINT: f64 = 0.1;

type Line = Vec<Vec3>;

pub(super) struct Mesh {
    /// Indexed by column, then by row.
    pub columns: Vec<Line>,
    /// Whether the last column meets the first, as in a pipe.
    pub columns_wrap: bool,
    pub rows_wrap: bool,
}

impl Mesh {
    /// `points` holds rows of `width`; both sizes are odd. The mesh comes out transposed.
    pub fn new(points: &[Vec3], width: usize) -> Result<Self, PatchFault> {
        let lines = (0..width).map(|x| points[x..].iter().step_by(width).copied().collect());
        let (lines, rows_wrap) = flatten(lines.collect())?;
        let across = (0..lines[0].len()).map(|y| lines.iter().map(|line| line[y]).collect());
        let (columns, columns_wrap) = flatten(across.collect())?;
        Ok(Self { columns, columns_wrap, rows_wrap })
    }

    /// How many cells it has each way.
    pub fn cells(&self) -> (usize, usize) {
        (self.columns.len() - 1, self.columns[0].len() - 1)
    }

    /// A cell's corners, clockwise from the top left.
    pub fn corners(&self, x: usize, y: usize) -> [Vec3; 4] {
        [(x, y), (x + 1, y), (x + 1, y + 1), (x, y + 1)].map(|(x, y)| self.columns[x][y])
    }

    pub fn bounds(&self) -> Bounds {
        super::polygon::bounds_of(self.columns.iter().flatten())
    }
}

/// Flattens the curves that run across `lines`, and tells whether they are closed.
fn flatten(mut lines: Vec<Line>) -> Result<(Vec<Line>, bool), PatchFault> {
    let closed = coincide(&lines[0], &lines[lines.len() - 1]);
    let mut at = 0;
    while let Some([start, control, end]) = lines[at..].first_chunk() {
        if (0..start.len()).any(|i| bulge(start[i], control[i], end[i]) >= FLATNESS) {
            let (before, after) = (halfway(start, control), halfway(control, end));
            let middle = halfway(&before, &after);
            lines.splice(at + 1..at + 2, [before, middle, after]);
        } else {
            at += 1;
            lines.remove(at);
        }
        if lines.len() > MAX_LINES {
            return Err(PatchFault::TooMany { what: "rows or columns", limit: MAX_LINES });
        }
    }
    lines.dedup_by(|next, kept| coincide(kept, next));
    Ok((lines, closed))
}

fn midpoint(a: Vec3, b: Vec3) -> Vec3 {
    (a + b) * 0.5
}

fn halfway(a: &Line, b: &Line) -> Line {
    a.iter().zip(b).map(|(&a, &b)| midpoint(a, b)).collect()
}

/// How far the middle of a curve lies from the middle of its chord.
fn bulge(start: Vec3, control: Vec3, end: Vec3) -> f32 {
    (midpoint(midpoint(start, control), midpoint(control, end)) - midpoint(start, end)).length()
}

fn coincide(a: &Line, b: &Line) -> bool {
    let mut gaps = a.iter().zip(b).flat_map(|(&a, &b)| (a - b).to_array());
    !gaps.any(|gap| f64::from(gap.abs()) > SAME_POINT)
}
