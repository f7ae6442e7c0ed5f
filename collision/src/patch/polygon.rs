//! Convex polygons, made by cutting down a huge square. They give a facet's outline.

use q3_base::{Bounds, Vec3};

use crate::plane::Plane;

/// Half the side of the square.
pub(super) const HUGE: f32 = 65535.0;
/// Corners this close to a cutting plane lie on it.
const ON_PLANE: f32 = 0.1;

pub(super) fn bounds_of<'a>(points: impl IntoIterator<Item = &'a Vec3>) -> Bounds {
    let nothing = Bounds::new(Vec3::splat(99999.0), Vec3::splat(-99999.0));
    points.into_iter().fold(nothing, |Bounds { min, max }, point| Bounds {
        min: Vec3::from_fn(|i| if point[i] < min[i] { point[i] } else { min[i] }),
        max: Vec3::from_fn(|i| if point[i] > max[i] { point[i] } else { max[i] }),
    })
}

#[derive(Default)]
pub(super) struct Polygon {
    pub corners: Vec<Vec3>,
    spare: Vec<Vec3>,
}

impl Polygon {
    /// Starts again as a huge square on `plane`.
    pub fn cover(&mut self, Plane { normal, distance }: Plane) {
        let size = normal.map(f32::abs);
        let is_level = size.z > size.x && size.z > size.y;
        let seed = if is_level { Vec3::new(1.0, 0.0, 0.0) } else { Vec3::UP };
        let up = (seed + normal * -seed.dot(normal)).normalized();
        let (middle, right, up) = (normal * distance, up.cross(normal) * HUGE, up * HUGE);
        let (left, right) = (middle - right, middle + right);
        self.corners.clear();
        self.corners.extend([left + up, right + up, right - up, left - up]);
    }

    /// Whether cutting with `plane` would leave anything.
    pub fn reaches_in_front_of(&self, plane: Plane) -> bool {
        self.corners.iter().any(|&corner| plane.height_of(corner) > ON_PLANE)
    }

    /// Keeps what lies in front of `plane`, which may be nothing.
    pub fn cut(&mut self, plane: Plane) {
        if !self.reaches_in_front_of(plane) {
            return self.corners.clear();
        }
        let side = |height: f32| i8::from(height > ON_PLANE) - i8::from(height < -ON_PLANE);
        self.spare.clear();
        for (from, to) in edges(&self.corners) {
            let (start, end) = (plane.height_of(from), plane.height_of(to));
            if side(start) >= 0 {
                self.spare.push(from);
            }
            if side(start) * side(end) < 0 {
                let crossing = from + (to - from) * (start / (start - end));
                // An axial plane gives its coordinate exactly.
                self.spare.push(Vec3::from_fn(|axis| match plane.normal[axis] {
                    1.0 => plane.distance,
                    -1.0 => -plane.distance,
                    _ => crossing[axis],
                }));
            }
        }
        std::mem::swap(&mut self.corners, &mut self.spare);
    }
}

/// Each corner with the next.
pub(super) fn edges(corners: &[Vec3]) -> impl Iterator<Item = (Vec3, Vec3)> {
    let next = |index: usize| *corners.get(index + 1).unwrap_or(&corners[0]);
    corners.iter().enumerate().map(move |(index, &corner)| (corner, next(index)))
}
