//! Finding out who is calling, and slowing down those who guess.
//!
//! A source that has been wrong too often is refused for a while, even with a right token, or
//! guessing faster would pay. A token that is too long to guess is exempt, so that nobody can lock
//! the operators out from behind the same proxy.

use std::collections::HashMap;
use std::net::{IpAddr, SocketAddr};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use axum::http::header::AUTHORIZATION;
use axum::http::request::Parts;
use q3_admin::{Caller, Hub, TokenHash};
use q3_server::address::subscriber;
use tracing::warn;

/// Each mistake is paid off in this long, and a source is refused while it owes for this many.
const COST: Duration = Duration::from_secs(10);
const FREE_TRIES: u32 = 10;
/// Further sources share one account, which also bounds the guesses of all together.
const MAX_SOURCES: usize = 64;

/// Why a request was not let in.
pub enum Denial {
    NoToken,
    WrongToken,
    /// With how long to wait.
    TooManyTries(Duration),
}

/// The accounts of those who have been wrong.
pub struct Guard {
    is_behind_proxy: bool,
    /// When each will have been paid off.
    debts: Mutex<HashMap<Option<IpAddr>, Instant>>,
}

impl Guard {
    pub fn new(is_behind_proxy: bool) -> Self {
        Self { is_behind_proxy, debts: Mutex::default() }
    }

    /// The caller's address, or for IPv6 its /64. A proxy adds the address that it saw at the end.
    fn source(&self, request: &Parts) -> Option<IpAddr> {
        let forwarded = || {
            let header = request.headers.get_all("x-forwarded-for").iter().next_back()?;
            header.to_str().ok()?.rsplit(',').next()?.trim().parse().ok()
        };
        let peer = request.extensions.get::<SocketAddr>().map(SocketAddr::ip);
        let address: IpAddr = self.is_behind_proxy.then(forwarded).flatten().or(peer)?;
        Some(subscriber(address.to_canonical()))
    }

    /// Who has sent a request.
    pub fn admit(&self, request: &Parts, hub: &Hub) -> Result<(Caller, TokenHash), Denial> {
        let header = request.headers.get(AUTHORIZATION).ok_or(Denial::NoToken)?;
        let parts = header.as_bytes().split_at_checked("Bearer ".len());
        let (_, token) =
            parts.filter(|(it, _)| it.eq_ignore_ascii_case(b"Bearer ")).ok_or(Denial::NoToken)?;
        let token = TokenHash::of(token);
        let caller = hub.identify(&token);
        if let Some(caller) = caller.as_ref().filter(|it| !it.is_guessable) {
            return Ok((caller.clone(), token));
        }
        let (now, mut debts) =
            (Instant::now(), self.debts.lock().unwrap_or_else(PoisonError::into_inner));
        debts.retain(|_, paid_off| *paid_off > now);
        let source = self.source(request);
        let account = source.filter(|_| debts.len() < MAX_SOURCES || debts.contains_key(&source));
        let owed = debts.get(&account).map_or(Duration::ZERO, |paid_off| *paid_off - now);
        if let Some(wait) = owed.checked_sub(COST * (FREE_TRIES - 1)) {
            return Err(Denial::TooManyTries(wait));
        }
        caller.map(|caller| (caller, token)).ok_or_else(|| {
            debts.insert(account, now + owed + COST);
            warn!(
                "a wrong admin token came from {}",
                source.map(|it| it.to_string()).unwrap_or_default()
            );
            Denial::WrongToken
        })
    }
}
