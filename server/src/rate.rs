//! Rate limits: for one thing, and for every source on the internet in bounded memory.

use std::hash::Hasher;
use std::net::IpAddr;
use std::time::Duration;

use siphasher::sip::SipHasher13;

/// A steady rate, with room for a burst.
#[derive(Clone, Copy, Debug)]
pub struct Rate {
    interval: Duration,
    burst: u32,
}

impl Rate {
    /// `count` a second after the first `burst`. A count of zero means no limit.
    pub const fn per_second(count: u32, burst: u32) -> Self {
        let interval = match Duration::from_secs(1).checked_div(count) {
            Some(interval) => interval,
            None => Duration::ZERO,
        };
        Self { interval, burst }
    }
}

/// How much of a [`Rate`] has been used, kept as the time at which none will be.
#[derive(Clone, Copy, Debug, Default)]
pub struct Allowance {
    whole_at: Duration,
}

impl Allowance {
    /// Uses one unit, if there is one.
    pub fn take(&mut self, rate: Rate, now: Duration) -> bool {
        let available = self.is_available(rate, now);
        if available {
            self.whole_at = self.whole_at.max(now) + rate.interval;
        }
        available
    }

    /// Whether [`Self::take`] would succeed.
    pub fn is_available(&self, rate: Rate, now: Duration) -> bool {
        self.whole_at.saturating_sub(now) <= rate.interval * rate.burst.saturating_sub(1)
    }
}

/// State for each source address, in a table of fixed size.
///
/// A source whose slot has been taken starts afresh, so a flood from many addresses can make the
/// table forget but can never make it refuse a newcomer. The hash is keyed, so nobody can aim at a
/// slot. An IPv6 source is its /64, since one subscriber has all of that.
pub struct PerSource<T> {
    hasher: SipHasher13,
    /// Empty until first used, as most servers never need most tables.
    slots: Vec<(u64, T)>,
}

impl<T: Clone + Default> PerSource<T> {
    /// Far more than the sources that a server hears from in the seconds that a limit lasts.
    const SLOTS: usize = 4096;

    /// An empty table with a secret key.
    pub fn new(key: [u8; 16]) -> Self {
        Self { hasher: SipHasher13::new_with_key(&key), slots: Vec::new() }
    }

    /// The state of `source`.
    pub fn entry(&mut self, source: IpAddr) -> &mut T {
        self.slots.resize(Self::SLOTS, Default::default());
        let tag = self.tag(source);
        let slot = &mut self.slots[tag as usize % Self::SLOTS];
        if slot.0 != tag {
            *slot = (tag, T::default());
        }
        &mut slot.1
    }

    /// The state of `source`, if the table remembers it.
    pub fn get(&self, source: IpAddr) -> Option<&T> {
        let tag = self.tag(source);
        self.slots.get(tag as usize % Self::SLOTS).filter(|slot| slot.0 == tag).map(|slot| &slot.1)
    }

    fn tag(&self, source: IpAddr) -> u64 {
        let mut hasher = self.hasher;
        match source {
            IpAddr::V4(address) => hasher.write(&address.octets()),
            IpAddr::V6(address) => hasher.write(&address.octets()[..8]),
        }
        hasher.finish()
    }
}

#[cfg(test)]
mod tests {
    use std::net::Ipv4Addr;

    use super::*;

    #[test]
    fn a_burst_then_the_steady_rate() {
        let (rate, mut allowance) = (Rate::per_second(2, 5), Allowance::default());
        let mut taken = |millis| {
            (0..99).filter(|_| allowance.take(rate, Duration::from_millis(millis))).count()
        };
        assert_eq!([taken(0), taken(499), taken(1000), taken(60_000)], [5, 0, 2, 5]);
    }

    #[test]
    fn a_full_table_still_admits_newcomers() {
        let mut table = PerSource::<Allowance>::new([7; 16]);
        let rate = Rate::per_second(1, 1);
        assert!(
            (0..50_000)
                .all(|n| table.entry(Ipv4Addr::from_bits(n).into()).take(rate, Duration::ZERO))
        );
        assert_eq!(table.slots.len(), 4096);
    }

    #[test]
    fn an_ipv6_subscriber_is_one_source() {
        let mut table = PerSource::<u8>::new([7; 16]);
        *table.entry("2001:db8::1".parse().unwrap()) = 1;
        assert_eq!(table.get("2001:db8::2".parse().unwrap()), Some(&1));
        assert_eq!(table.get("2001:db8:0:1::1".parse().unwrap()), None);
    }
}
