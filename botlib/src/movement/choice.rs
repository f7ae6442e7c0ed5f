//! Picking the link by which to leave an area.

use q3_abi::bot::TravelFlags;
use q3_base::Vec3;

use super::avoid::AvoidSpots;
use crate::navigation::{AreaNum, Link, LinkNum, Navigation};

/// Where a bot is going, and what it will not do to get there.
#[derive(Clone, Copy, Default)]
pub struct Trip<'a> {
    pub goal: AreaNum,
    pub allowed: TravelFlags,
    /// The area that it has just left on this trip, and will not turn back to.
    pub came_from: Option<AreaNum>,
    pub shunned: Option<LinkNum>,
    pub spots: Option<&'a AvoidSpots>,
}

#[derive(Default)]
pub struct Choice {
    pub link: Option<Link>,
    /// Whether a spot to avoid ruled out a link that leads to the goal.
    pub met_spot: bool,
}

impl Trip<'_> {
    /// The link out of `area` from whose start the goal is soonest reached.
    pub fn choose(&self, navigation: &mut Navigation, area: AreaNum, origin: Vec3) -> Choice {
        let allowed = navigation.allowed_between(area, self.goal, self.allowed);
        let (mut choice, mut best_time) = (Choice::default(), i32::MAX);
        for number in navigation.area(area).links_to_try() {
            let Some(&link) = navigation.link(number) else { continue };
            if Some(number) != self.shunned
                && Some(link.to) != self.came_from
                && allowed.contains(link.needs | navigation.area(link.to).needs)
                && let Some(onward) =
                    navigation.travel_time(link.to, Some(link.end), self.goal, allowed)
            {
                let time = onward + i32::from(link.time);
                if self.spots.is_some_and(|spots| spots.bar(origin, &link)) {
                    choice.met_spot = true;
                } else if time < best_time {
                    (choice.link, best_time) = (Some(link), time);
                }
            }
        }
        choice
    }
}
