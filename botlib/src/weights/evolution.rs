//! Breeding better item weights, which the game does between matches under `bot_interbreedchar`.

use std::rc::Rc;

use super::{Balance, Preferences, Weight, WeightFile};
use crate::Random;

/// How often a mutation may move a value by its whole range, not half of it.
const LEAP_CHANCE: f32 = 0.01;

impl Balance {
    /// Moves the value, and stretches the range to hold it.
    fn move_to(&mut self, value: f32) {
        *self = Self { value, min: self.min.min(value), max: self.max.max(value) };
    }
}

impl Weight {
    fn visit_balances(&mut self, visit: &mut impl FnMut(&mut Balance)) {
        match self {
            Self::Fixed(_) => {}
            Self::Balance(balance) => visit(balance),
            Self::Switch { cases, .. } => {
                cases.iter_mut().for_each(|case| case.weight.visit_balances(visit));
            }
        }
    }
}

impl WeightFile {
    fn visit_balances(&mut self, mut visit: impl FnMut(&mut Balance)) {
        self.0.iter_mut().for_each(|(_, weight)| weight.visit_balances(&mut visit));
    }

    /// The value of every balance, in the order of the file.
    fn genes(&self) -> Vec<f32> {
        let mut genes = Vec::new();
        self.clone().visit_balances(|balance| genes.push(balance.value));
        genes
    }
}

impl Preferences {
    /// Moves every balance by chance. Other bots with the same file are not affected.
    pub fn mutate(&mut self, random: &mut Random) {
        Rc::make_mut(&mut self.file).visit_balances(|balance| {
            let reach = if random.unit() < LEAP_CHANCE { 1.0 } else { 0.5 };
            balance.move_to(balance.value + random.signed() * (balance.max - balance.min) * reach);
        });
    }

    /// A copy with every balance at the mean of the parents', if all three files have as many.
    pub fn bred_from(&self, parents: [&Self; 2]) -> Option<Self> {
        let [first, second] = parents.map(|parent| parent.file.genes());
        if first.len() != second.len() || first.len() != self.file.genes().len() {
            return None;
        }
        let mut means = first.into_iter().zip(second).map(|(a, b)| a.midpoint(b));
        let mut child = self.clone();
        Rc::make_mut(&mut child.file)
            .visit_balances(|balance| balance.move_to(means.next().unwrap_or(balance.value)));
        Some(child)
    }
}

/// Two bots to breed from and one to replace, as indexes into a list of ranks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Family {
    /// The higher a bot's rank, the likelier it is to be one of these.
    pub parents: [usize; 2],
    /// The lower a bot's rank, the likelier it is to be this.
    pub child: usize,
}

/// Draws three different bots. Those with a negative rank take no part.
pub fn choose_family(ranks: &[f32], random: &mut Random) -> Option<Family> {
    let mut pool: Vec<_> = ranks.iter().copied().enumerate().filter(|bot| bot.1 >= 0.0).collect();
    let parents = [draw(&mut pool, random)?, draw(&mut pool, random)?];
    let best = pool.iter().map(|bot| bot.1).fold(0.0, f32::max);
    pool.iter_mut().for_each(|bot| bot.1 = best - bot.1);
    Some(Family { parents, child: draw(&mut pool, random)? })
}

fn draw(pool: &mut Vec<(usize, f32)>, random: &mut Random) -> Option<usize> {
    let place = random.weighted(pool.iter().map(|bot| bot.1));
    let place = place.or_else(|| random.pick(0..pool.len()))?;
    Some(pool.remove(place).0)
}
