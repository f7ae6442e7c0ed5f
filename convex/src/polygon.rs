//! Flat convex polygons, and cutting them with planes.

use super::{DVec3, Extent, ON_PLANE, Plane};

/// Where a polygon lies in relation to a plane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// In front, though it may touch.
    Front,
    /// Behind, though it may touch.
    Back,
    /// In the plane.
    On,
    /// Across it.
    Both,
}

impl Side {
    /// That of something with corners in front, behind, both or neither.
    pub fn of(in_front: bool, behind: bool) -> Self {
        match (in_front, behind) {
            (true, true) => Self::Both,
            (true, false) => Self::Front,
            (false, true) => Self::Back,
            (false, false) => Self::On,
        }
    }
}

/// Its corners run anticlockwise when it is seen from the front.
#[derive(Clone, Debug, Default)]
pub struct Polygon {
    /// The corners.
    pub corners: Vec<DVec3>,
}

impl Polygon {
    /// A square on `plane` that covers all of the plane that is in `extent`.
    pub fn covering(plane: &Plane, extent: &Extent) -> Self {
        let (normal, reach) = (plane.normal, extent.size().length() + 1.0);
        let height = plane.height_of(extent.centre()) / normal.length_squared();
        let middle = extent.centre() - normal * height;
        let right = DVec3::AXES[normal.abs().min_position()].cross(normal).normalize() * reach;
        let up = normal.cross(right);
        let offsets = [-right - up, right - up, right + up, up - right];
        Self { corners: offsets.map(|offset| middle + offset).into() }
    }

    /// Where it lies in relation to `plane`.
    pub fn side_of(&self, plane: &Plane) -> Side {
        let (mut in_front, mut behind) = (false, false);
        for &corner in &self.corners {
            let height = plane.height_of(corner);
            in_front |= height > ON_PLANE;
            behind |= height < -ON_PLANE;
        }
        Side::of(in_front, behind)
    }

    /// The parts in front of the plane and behind it. One that lies on it counts as behind.
    pub fn split(self, plane: &Plane) -> [Option<Self>; 2] {
        match self.side_of(plane) {
            Side::Front => [Some(self), None],
            Side::Back | Side::On => [None, Some(self)],
            Side::Both => [Some(self.cut_back_to(&-*plane)), Some(self.cut_back_to(plane))],
        }
    }

    /// The part that is behind all of these planes.
    pub fn behind<'a>(mut self, planes: impl IntoIterator<Item = &'a Plane>) -> Option<Self> {
        for plane in planes {
            match self.side_of(plane) {
                Side::Front => return None,
                Side::Back | Side::On => {}
                Side::Both => self = self.cut_back_to(plane),
            }
        }
        Some(self)
    }

    fn cut_back_to(&self, plane: &Plane) -> Self {
        let mut corners = Vec::with_capacity(self.corners.len() + 1);
        for (from, to) in self.edges() {
            let (start, end) = (plane.height_of(from), plane.height_of(to));
            if start <= ON_PLANE {
                corners.push(from);
            }
            if start.min(end) < -ON_PLANE && start.max(end) > ON_PLANE {
                corners.push(from + (to - from) * (start / (start - end)));
            }
        }
        Self { corners }
    }

    /// Each corner with the next.
    pub fn edges(&self) -> impl Iterator<Item = (DVec3, DVec3)> {
        let next = |place: usize| *self.corners.get(place + 1).unwrap_or(&self.corners[0]);
        self.corners.iter().enumerate().map(move |(place, &corner)| (corner, next(place)))
    }

    /// The same, moved by `offset`.
    pub fn moved(&self, offset: DVec3) -> Self {
        Self { corners: self.corners.iter().map(|&corner| corner + offset).collect() }
    }

    /// The box around it.
    pub fn extent(&self) -> Extent {
        Extent::around(self.corners.iter().copied())
    }

    /// The mean of its corners.
    pub fn centre(&self) -> DVec3 {
        self.corners.iter().sum::<DVec3>() / self.corners.len() as f64
    }

    /// Its normal, times its area. The `z` of that is its area as seen from above.
    pub fn area_vector(&self) -> DVec3 {
        let hub = self.corners[0];
        self.edges().map(|(from, to)| (from - hub).cross(to - hub)).sum::<DVec3>() * 0.5
    }

    /// Its area.
    pub fn area(&self) -> f64 {
        self.area_vector().length()
    }
}
