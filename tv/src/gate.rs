//! The password that viewers need.

use std::time::Duration;

use q3_base::{BStr, BString};
use q3_cvar::Cvars;
use rand::Rng;
use ring::hmac;

use crate::settings::SV_TV_PASSWORD;

/// Tells the right password without holding it, so that relays can check it too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lock {
    pub(crate) salt: [u8; 16],
    pub(crate) digest: [u8; 32],
}

impl Lock {
    fn new(password: &[u8], salt: [u8; 16]) -> Self {
        let mut digest = [0; 32];
        digest.copy_from_slice(hmac::sign(&Self::key(salt), password).as_ref());
        Self { salt, digest }
    }

    fn key(salt: [u8; 16]) -> hmac::Key {
        hmac::Key::new(hmac::HMAC_SHA256, &salt)
    }

    pub(crate) fn opens_to(&self, password: &[u8]) -> bool {
        hmac::verify(&Self::key(self.salt), password, &self.digest).is_ok()
    }
}

/// Works out which lock is in force.
#[derive(Default)]
pub struct Gate {
    /// This server's password and its lock.
    own: Option<(BString, Lock)>,
    /// When that was taken away. What was played behind it has yet to be shown.
    lifted_at: Option<Duration>,
    /// The lock of a relay's source.
    pub inherited: Option<Lock>,
}

impl Gate {
    /// The lock in force at `now`, if viewers are `delay` behind.
    pub fn lock(
        &mut self,
        cvars: &Cvars,
        (now, delay): (Duration, Duration),
        random: &mut impl Rng,
    ) -> Option<Lock> {
        let for_viewers = Some(cvars.get(SV_TV_PASSWORD)).filter(|it| !it.is_empty());
        let is_password = |it: &&BStr| !it.is_empty() && !it.eq_ignore_ascii_case(b"none");
        let for_players = cvars.value("g_password").map(|it| it.text()).filter(is_password);
        match for_viewers.or(for_players.filter(|_| self.inherited.is_none())) {
            Some(password) => {
                self.lifted_at = None;
                if self.own.as_ref().is_none_or(|(known, _)| known != password) {
                    self.own = Some((password.into(), Lock::new(password, random.random())));
                }
            }
            None if *self.lifted_at.get_or_insert(now) + delay <= now => self.own = None,
            None => {}
        }
        self.own.as_ref().map(|(_, lock)| *lock).or(self.inherited)
    }
}
