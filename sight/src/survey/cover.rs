//! Whether something opaque is drawn on all of a wall's side.
//!
//! A solid brush hides nothing by itself: its sides may be sky, glass or not drawn at all. Mappers
//! also leave a side undrawn when a curve or a model stands before it, so those count as its cover.

use q3_collision::Triangle;
use q3_convex::{DVec3, Extent, Index, Plane, Polygon, widen};

use super::{Budget, Error};
use crate::spread::Spread;

/// Map compilers round the corners of surfaces, so one lies up to this far from its brush.
const OFF_BRUSH: f64 = 1.0;
/// For the same reason, a bare strip that is narrower than this is not really there.
const SLIVER: f64 = 0.5;
/// How far before a wall a curve or a model may stand.
const STAND_OFF: f64 = 128.0;
/// A side that falls into more bare parts than this is not covered.
const MAX_PARTS: usize = 128;

/// The opaque surfaces.
pub struct Cover {
    on_brushes: Sheets,
    free: Sheets,
}

struct Sheets {
    corners: Vec<[DVec3; 3]>,
    index: Index,
}

impl Cover {
    pub fn new(triangles: Vec<Triangle>, is_opaque: &[bool]) -> Self {
        let [on_brushes, free] = [true, false].map(|is_on_brush| {
            let wanted =
                |it: &&Triangle| it.is_on_brush == is_on_brush && is_opaque[usize::from(it.shader)];
            let corners: Vec<_> =
                triangles.iter().filter(wanted).map(|it| it.corners.map(widen)).collect();
            Sheets { index: Index::new(corners.iter().map(|&it| Extent::around(it))), corners }
        });
        Self { on_brushes, free }
    }

    /// What holds the bare parts of a side, whose plane faces the air.
    pub fn bare_part(
        &self,
        side: Polygon,
        plane: &Plane,
        budget: &Budget,
    ) -> Result<Option<Spread>, Error> {
        let (whole, centre) = (side.extent().grown(DVec3::splat(OFF_BRUSH)), side.centre());
        let mut bare = vec![side];
        bare.retain(is_wide);
        let lies_on_it = |corners: &[DVec3; 3], normal: DVec3| {
            normal.dot(plane.normal) > 0.99 && normal.dot(centre - corners[0]).abs() <= OFF_BRUSH
        };
        self.on_brushes.shade(&mut bare, whole, plane, lies_on_it, budget)?;
        let stands_before_it = |corners: &[DVec3; 3], normal: DVec3| {
            normal.dot(plane.normal) > 0.01
                && corners.iter().any(|&it| plane.height_of(it) > -OFF_BRUSH)
        };
        let before = whole.union(whole.moved(plane.normal * STAND_OFF));
        self.free.shade(&mut bare, before, plane, stands_before_it, budget)?;
        Ok(bare.into_iter().map(|part| Spread::around(part.corners)).reduce(Spread::union))
    }
}

impl Sheets {
    /// Takes from `bare` the shadows that the triangles in `extent` cast straight onto `plane`.
    fn shade(
        &self,
        bare: &mut Vec<Polygon>,
        extent: Extent,
        plane: &Plane,
        counts: impl Fn(&[DVec3; 3], DVec3) -> bool,
        budget: &Budget,
    ) -> Result<(), Error> {
        let near = if bare.is_empty() { Vec::new() } else { self.index.touching(extent) };
        budget.spend(near.len())?;
        for corners @ &[a, b, c] in near.into_iter().map(|number| &self.corners[number]) {
            if !(1..=MAX_PARTS).contains(&bare.len()) {
                break;
            }
            if !counts(corners, (c - a).cross(b - a).normalize_or_zero()) {
                continue;
            }
            budget.spend(3 * bare.len())?;
            let edges = [(a, b), (b, c), (c, a)].map(|(from, to)| {
                let normal = plane.normal.cross(to - from).normalize_or_zero();
                Plane { normal, distance: normal.dot(from) + SLIVER / 2.0 }
            });
            *bare = bare.drain(..).flat_map(|part| outside(part, &edges)).filter(is_wide).collect();
        }
        Ok(())
    }
}

/// What is left of a polygon without the part that is behind all of `edges`.
fn outside(polygon: Polygon, edges: &[Plane; 3]) -> Vec<Polygon> {
    let (mut parts, mut rest) = (Vec::new(), polygon.clone());
    for edge in edges {
        let [beyond, Some(within)] = rest.split(edge) else { return vec![polygon] };
        parts.extend(beyond);
        rest = within;
    }
    parts
}

fn is_wide(polygon: &Polygon) -> bool {
    let perimeter: f64 = polygon.edges().map(|(from, to)| from.distance(to)).sum();
    2.0 * polygon.area() > SLIVER * perimeter
}
