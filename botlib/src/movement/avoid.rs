//! What a bot keeps away from: a link at which it keeps failing, and spots such as live grenades.

use q3_base::Vec3;

use super::geometry::squared_distance_to_segment;
use crate::navigation::{Link, LinkNum, TravelKind};

/// For how many seconds a try of a link is remembered.
const RETRY_MEMORY: f32 = 6.0;
/// A link that is picked more often than this, with no such pause, is shunned.
const MAX_TRIES: u32 = 4;
/// As many as ioquake3 keeps; the game adds one for each grenade and mine in view.
const MAX_SPOTS: usize = 32;

/// How often a bot has picked one link. Another link is watched only once this one has expired.
#[derive(Clone, Copy, Debug, Default)]
pub struct Retries {
    link: Option<LinkNum>,
    tries: u32,
    expires: f32,
}

impl Retries {
    pub fn note(&mut self, link: LinkNum, now: f32) {
        let same = self.link == Some(link);
        if same || self.expires < now {
            let earlier = if same && self.expires > now { self.tries } else { 0 };
            let tries = earlier.saturating_add(1);
            *self = Self { link: Some(link), tries, expires: now + RETRY_MEMORY };
        }
    }

    pub fn forgive(&mut self) {
        if self.expires > 0.0 {
            (self.expires, self.tries) = (0.0, self.tries.saturating_sub(1));
        }
    }

    pub fn shunned(&self, now: f32) -> Option<LinkNum> {
        self.link.filter(|_| self.tries > MAX_TRIES && self.expires >= now)
    }
}

/// The centre and radius of each place to stay out of.
#[derive(Clone, Debug, Default)]
pub struct AvoidSpots(Vec<(Vec3, f32)>);

impl AvoidSpots {
    pub fn add(&mut self, centre: Vec3, radius: f32) {
        if self.0.len() < MAX_SPOTS {
            self.0.push((centre, radius));
        }
    }

    /// Whether going from `origin` along `link` leads into a spot, or deeper into one.
    pub fn bar(&self, origin: Vec3, link: &Link) -> bool {
        self.0.iter().any(|&(centre, radius)| {
            let approaches = |closest: f32, from: Vec3| {
                closest < radius * radius && (from - centre).length_squared() > closest
            };
            let on_the_way = squared_distance_to_segment(centre, origin, link.start);
            let on_the_link = if is_straight(link.kind) {
                squared_distance_to_segment(centre, link.start, link.end)
            } else {
                on_the_way
            };
            approaches(on_the_way, origin) || approaches(on_the_link, link.start)
        })
    }
}

/// Whether a bot stays close to the line from a link's start to its end.
fn is_straight(kind: TravelKind) -> bool {
    use TravelKind::*;
    let arcs = matches!(kind, WalkOffLedge | Jump | RocketJump | BfgJump | JumpPad);
    !(arcs || kind.is_ride() || matches!(kind, Teleport | Grapple))
}
