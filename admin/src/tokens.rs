//! Tokens and their roles.
//!
//! A named token is 256 random bits, so a plain SHA-256 is enough to store it by. Only hashes are
//! ever compared, so the time that a comparison takes says nothing about a token.

use std::time::Duration;

use chrono::{DateTime, Utc};
use q3_server::Env;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::files::{self, Cached};
use crate::settings::{SV_ADMIN_PORT, SV_ADMIN_TOKEN};
use crate::{Cause, Hub, Refusal};

const FILE: &str = "tokens.json";
/// How soon a token that another server has made or revoked counts here.
const LOOK_INTERVAL: Duration = Duration::from_secs(1);
const MAX_NAME_LEN: usize = 32;
/// The audit log uses these for those who have no named token.
const RESERVED_NAMES: [&str; 3] = [OWNER, "console", "rcon"];
const OWNER: &str = "owner";
/// A shorter `sv_adminToken` may be within reach of guessing.
const SAFE_LEN: usize = 20;

/// What a token may do. Each role can do all that the ones before it can.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// Sees what the public page shows, and public chat.
    Viewer,
    /// Also sees addresses, and can kick, ban, mute and change the map.
    Moderator,
    /// Also gets settings, commands, the log and demos.
    Owner,
}

impl Role {
    /// Its name.
    pub fn name(self) -> &'static str {
        ["viewer", "moderator", "owner"][self as usize]
    }

    pub(crate) fn named(name: &str) -> Option<Self> {
        let all = [Self::Viewer, Self::Moderator, Self::Owner];
        all.into_iter().find(|role| role.name().eq_ignore_ascii_case(name))
    }
}

/// Whoever has shown a token.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Caller {
    /// The token's name. That of `sv_adminToken` is `owner`.
    pub name: String,
    /// Its role.
    pub role: Role,
    /// Whether the token is so short that guesses at it must be slowed down.
    #[serde(skip)]
    pub is_guessable: bool,
}

/// A token's SHA-256, in hexadecimal.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TokenHash(String);

impl TokenHash {
    /// Hashes a token. Blank space around it does not count, since HTTP drops that.
    pub fn of(token: &[u8]) -> Self {
        Self(hex(&Sha256::digest(token.trim_ascii())))
    }
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// A token that is accepted.
pub struct Key {
    pub hash: TokenHash,
    pub caller: Caller,
}

/// A named token, as it is stored.
#[derive(Serialize, Deserialize)]
pub struct Named {
    pub name: String,
    pub role: Role,
    pub created: DateTime<Utc>,
    sha256: TokenHash,
}

#[derive(Default, Serialize, Deserialize)]
struct File {
    tokens: Vec<Named>,
}

/// The named tokens, and the owner's.
#[derive(Default)]
pub struct Tokens {
    file: Cached<File>,
    next_look: Duration,
    /// How often `sv_adminToken` had changed when it was last shared.
    shared: Option<i32>,
}

impl Tokens {
    /// The named tokens.
    pub fn list(&mut self, env: &mut Env, hub: &Hub) -> &[Named] {
        if self.file.refresh(env, FILE) {
            self.share(env, hub);
        }
        &self.file.content.tokens
    }

    /// Makes a token, which is on the disk before it is given out.
    pub fn add(&mut self, name: &str, role: Role, env: &Env, hub: &Hub) -> Result<String, Refusal> {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
        if !(1..=MAX_NAME_LEN).contains(&name.len()) || !name.bytes().all(is_plain) {
            let rule = format!("A token's name is up to {MAX_NAME_LEN} letters, digits and -_.");
            return Err(Cause::Invalid.because(rule));
        }
        let token = format!("q3_{}", hex(&rand::random::<[u8; 32]>()));
        let mut is_taken = RESERVED_NAMES.iter().any(|it| it.eq_ignore_ascii_case(name));
        self.change(env, hub, |tokens| {
            is_taken |= tokens.iter().any(|it| it.name.eq_ignore_ascii_case(name));
            let sha256 = TokenHash::of(token.as_bytes());
            tokens.extend((!is_taken).then(|| Named {
                name: name.into(),
                role,
                created: env.utc(),
                sha256,
            }));
        })?;
        match is_taken {
            true => Err(Cause::Invalid.because(format_args!("The name {name} is taken."))),
            false => Ok(token),
        }
    }

    /// Takes a token away.
    pub fn revoke(&mut self, name: &str, env: &Env, hub: &Hub) -> Result<(), Refusal> {
        let mut count = 0;
        self.change(env, hub, |tokens| {
            count = tokens.extract_if(.., |it| it.name.eq_ignore_ascii_case(name)).count();
        })?;
        match count {
            0 => Err(Cause::Missing.because(format_args!("There is no token called {name}."))),
            _ => Ok(()),
        }
    }

    fn change(
        &mut self,
        env: &Env,
        hub: &Hub,
        edit: impl FnOnce(&mut Vec<Named>),
    ) -> Result<(), Refusal> {
        let changed =
            files::change(&files::path(env, FILE), |file: &mut File| edit(&mut file.tokens));
        let explain = |cause| Cause::Failed.because(format_args!("No token has changed: {cause}"));
        self.file.content = changed.map_err(explain)?;
        self.share(env, hub);
        Ok(())
    }

    /// Follows the setting and the file, while the port is set.
    pub fn tend(&mut self, env: &mut Env, hub: &Hub) {
        if env.cvars.get(SV_ADMIN_PORT) == 0 {
            return;
        }
        let changes = Some(env.cvars.changes(SV_ADMIN_TOKEN));
        let is_new = std::mem::replace(&mut self.shared, changes) != changes;
        if is_new && (1..SAFE_LEN).contains(&env.cvars.get(SV_ADMIN_TOKEN).len()) {
            env.output.warn(format_args!(
                "sv_adminToken is short enough to be guessed; use {SAFE_LEN} or more random characters"
            ));
        }
        if is_new || env.now() >= self.next_look {
            self.next_look = env.now() + LOOK_INTERVAL;
            if self.file.refresh(env, FILE) || is_new {
                self.share(env, hub);
            }
        }
    }

    fn share(&self, env: &Env, hub: &Hub) {
        let own = Some(env.cvars.get(SV_ADMIN_TOKEN).trim_ascii()).filter(|it| !it.is_empty());
        let own = own.map(|token| Key {
            hash: TokenHash::of(token),
            caller: Caller {
                name: OWNER.into(),
                role: Role::Owner,
                is_guessable: token.len() < SAFE_LEN,
            },
        });
        let named = self.file.content.tokens.iter().map(|Named { name, role, sha256, .. }| Key {
            hash: sha256.clone(),
            caller: Caller { name: name.clone(), role: *role, is_guessable: false },
        });
        hub.set_keys(own.into_iter().chain(named).collect());
    }
}
