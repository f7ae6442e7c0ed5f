//! Convex shapes as seen from above.

use super::DVec2;

/// Its corners run anticlockwise.
#[derive(Clone, Debug, Default)]
pub struct Outline {
    /// The corners.
    pub corners: Vec<DVec2>,
}

impl Outline {
    /// The smallest that holds these points, by Andrew's monotone chain.
    pub fn around(points: impl IntoIterator<Item = DVec2>) -> Self {
        /// A corner that turns less than this, in square units, is rounding error on a straight edge.
        const STRAIGHT: f64 = 1e-6;
        // On a grid, the points of an edge that runs north sort in their order along it.
        const GRID: f64 = 4096.0;
        let mut points: Vec<_> =
            points.into_iter().map(|it| (it * GRID).map(libm::round) / GRID + 0.0).collect();
        points.sort_by(|a, b| a.x.total_cmp(&b.x).then(a.y.total_cmp(&b.y)));
        let mut corners: Vec<DVec2> = Vec::with_capacity(points.len() + 1);
        for _lower_then_upper in 0..2 {
            let first = corners.len();
            for &point in &points {
                while let [.., before, last] = corners[first..]
                    && (last - before).perp_dot(point - last) <= STRAIGHT
                {
                    corners.pop();
                }
                corners.push(point);
            }
            corners.pop();
            points.reverse();
        }
        Self { corners }
    }

    /// Each corner with the next.
    pub fn edges(&self) -> impl Iterator<Item = (DVec2, DVec2)> {
        let next = |place: usize| *self.corners.get(place + 1).unwrap_or(&self.corners[0]);
        self.corners.iter().enumerate().map(move |(place, &corner)| (corner, next(place)))
    }

    /// Its area.
    pub fn area(&self) -> f64 {
        self.edges().map(|(from, to)| from.perp_dot(to)).sum::<f64>() * 0.5
    }

    /// Whether a point is inside it or on it.
    pub fn contains(&self, point: DVec2) -> bool {
        self.corners.len() > 2 && self.edges().all(|(a, b)| (b - a).perp_dot(point - a) >= 0.0)
    }

    /// Its point that is nearest to `point`.
    pub fn nearest_to(&self, point: DVec2) -> DVec2 {
        if self.contains(point) {
            return point;
        }
        let on_edge = |(from, to): (DVec2, DVec2)| {
            let share = (point - from).dot(to - from) / (to - from).length_squared().max(1e-12);
            from + (to - from) * share.clamp(0.0, 1.0)
        };
        let by_distance =
            |a: &DVec2, b: &DVec2| a.distance_squared(point).total_cmp(&b.distance_squared(point));
        self.edges().map(on_edge).min_by(by_distance).unwrap_or(point)
    }

    /// The fractions of a line at which it enters and leaves.
    pub fn crossing(&self, start: DVec2, end: DVec2) -> Option<[f64; 2]> {
        let (mut enters, mut leaves) = (0.0_f64, 1.0_f64);
        for (from, to) in self.edges() {
            let [first, last] = [start, end].map(|point| (to - from).perp_dot(point - from));
            match (first < 0.0, last < 0.0) {
                (true, true) => return None,
                (true, false) => enters = enters.max(first / (first - last)),
                (false, true) => leaves = leaves.min(first / (first - last)),
                (false, false) => {}
            }
        }
        (self.corners.len() > 2 && enters < leaves).then_some([enters, leaves])
    }
}
