//! For how long one finding about an enemy must hold.

/// The milliseconds of each pace. A longer one needs wider margins, and so withholds fewer.
const PERIODS: [i32; Pace::COUNT] = [50, 100, 200];
/// The work grows with the square of the players. With more than these, findings last twice as long.
const CROWD: usize = 16;

/// Viewers of one pace share what is worked out for a figure.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pace(usize);

impl Pace {
    pub const COUNT: usize = 3;

    /// That of a viewer whose snapshots are `gap` milliseconds apart, unless that is too slow for any.
    pub fn of(gap: i32, players: usize) -> Option<Self> {
        (usize::from(players > CROWD)..Self::COUNT).map(Self).find(|pace| gap <= pace.period())
    }

    /// The start of the period that `time` is in. Searches that fall due then share their regions.
    pub fn round(self, time: i32) -> i32 {
        time - time % self.period()
    }

    /// For how long an enemy is sent without another look: one in plain view, and one who may come
    /// into view.
    pub fn holds(self) -> [i32; 2] {
        if self.is_slow() { [600, 400] } else { [150, 0] }
    }

    /// How many rooms a search visits before the enemy is sent in doubt. A crowd does without the
    /// longest searches, which are few and cost the most.
    pub fn patience(self) -> usize {
        if self.is_slow() { 32 } else { usize::MAX }
    }

    pub fn is_slow(self) -> bool {
        self.0 > 0
    }

    pub fn index(self) -> usize {
        self.0
    }

    pub fn period(self) -> i32 {
        PERIODS[self.0]
    }
}
