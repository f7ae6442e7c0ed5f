//! Flattens a patch's control points into a grid of points that lie on its surface.

use q3_base::{Bounds, Vec3};

use crate::error::PatchFault;

/// Clients keep a grid in an array of this many lines each way.
pub(super) const MAX_LINES: usize = 129;
/// A curve is halved until it strays less than this from a straight line.
const FLATNESS: f32 = 16.0;
/// Points this close on every axis are the same point.
const SAME_POINT: f64 = 0.1;

pub(super) struct Mesh {
    columns: Lines,
    /// Whether the last column meets the first, as in a pipe.
    pub columns_wrap: bool,
    pub rows_wrap: bool,
}

impl Mesh {
    /// `points` holds rows of `width`; both sizes are odd. The mesh comes out transposed.
    pub fn new(points: &[Vec3], width: usize) -> Result<Self, PatchFault> {
        let mut lines = Lines::across(points, width);
        let rows_wrap = lines.flatten()?;
        let mut columns = Lines::across(&lines.points, lines.length);
        let columns_wrap = columns.flatten()?;
        Ok(Self { columns, columns_wrap, rows_wrap })
    }

    /// How many cells it has each way.
    pub fn cells(&self) -> (usize, usize) {
        (self.columns.count() - 1, self.columns.length - 1)
    }

    /// A cell's corners, clockwise from the top left.
    pub fn corners(&self, x: usize, y: usize) -> [Vec3; 4] {
        [(x, y), (x + 1, y), (x + 1, y + 1), (x, y + 1)].map(|(x, y)| self.columns.line(x)[y])
    }

    pub fn points(&self) -> &[Vec3] {
        &self.columns.points
    }

    pub fn bounds(&self) -> Bounds {
        super::polygon::bounds_of(self.points())
    }
}

/// Lines of points, all of one length, end to end.
struct Lines {
    points: Vec<Vec3>,
    length: usize,
}

impl Lines {
    /// The columns of a grid that is given as rows of `width`.
    fn across(rows: &[Vec3], width: usize) -> Self {
        let mut points = Vec::with_capacity(2 * rows.len());
        (0..width).for_each(|x| points.extend(rows[x..].iter().step_by(width)));
        Self { points, length: rows.len() / width }
    }

    fn count(&self) -> usize {
        self.points.len() / self.length
    }

    fn line(&self, index: usize) -> &[Vec3] {
        &self.points[index * self.length..][..self.length]
    }

    fn remove(&mut self, index: usize) {
        self.points.drain(index * self.length..(index + 1) * self.length);
    }

    /// Flattens the curves that run across the lines, and tells whether they are closed.
    fn flatten(&mut self) -> Result<bool, PatchFault> {
        let closed = coincide(self.line(0), self.line(self.count() - 1));
        let mut at = 0;
        while at + 2 < self.count() {
            let [start, control, end] = [0, 1, 2].map(|step| self.line(at + step));
            if (0..self.length).any(|i| bulge(start[i], control[i], end[i]) >= FLATNESS) {
                self.halve_curves(at);
            } else {
                at += 1;
                self.remove(at);
            }
            if self.count() > MAX_LINES {
                return Err(PatchFault::TooMany { what: "rows or columns", limit: MAX_LINES });
            }
        }
        let mut kept = 0;
        while kept + 1 < self.count() {
            if coincide(self.line(kept), self.line(kept + 1)) {
                self.remove(kept + 1);
            } else {
                kept += 1;
            }
        }
        Ok(closed)
    }

    /// Replaces the line of control points after `start` with the three lines of two half curves.
    fn halve_curves(&mut self, start: usize) {
        let (length, first) = (self.length, start * self.length);
        let gap = first + 2 * length;
        self.points.splice(gap..gap, std::iter::repeat_n(Vec3::ZERO, 2 * length));
        for at in first..first + length {
            let [start, control, end] = [0, 1, 4].map(|line| self.points[at + line * length]);
            let (before, after) = (midpoint(start, control), midpoint(control, end));
            for (line, point) in (1..).zip([before, midpoint(before, after), after]) {
                self.points[at + line * length] = point;
            }
        }
    }
}

fn midpoint(a: Vec3, b: Vec3) -> Vec3 {
    (a + b) * 0.5
}

/// How far the middle of a curve lies from the middle of its chord.
fn bulge(start: Vec3, control: Vec3, end: Vec3) -> f32 {
    (midpoint(midpoint(start, control), midpoint(control, end)) - midpoint(start, end)).length()
}

fn coincide(a: &[Vec3], b: &[Vec3]) -> bool {
    let mut gaps = a.iter().zip(b).flat_map(|(&a, &b)| (a - b).to_array());
    !gaps.any(|gap| f64::from(gap.abs()) > SAME_POINT)
}
