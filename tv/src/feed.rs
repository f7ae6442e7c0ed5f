//! What a station sends to a relay, over a byte stream such as TCP.
//!
//! The source sends a [`Greeting`], and the relay answers with its own and a proof of the secret.
//! The source then sends one byte, [`ACCEPTED`] or not, and after that only [`Cue`]s. Those are
//! encrypted with a key that comes from the secret and both greetings, which proves the source too.

use bytes::Bytes;
use ring::{aead, hmac};

use crate::Pace;
pub use crate::gate::Lock;
use crate::stream::MAX_FRAME;

/// The version of this protocol. It goes up with the stream's format too.
pub const VERSION: u32 = 1;
/// What the source answers to a good proof.
pub const ACCEPTED: u8 = 1;
const MAGIC: [u8; 4] = *b"Q3TV";

/// The magic, the version and 32 random bytes.
pub type Greeting = [u8; 40];
/// Shows that a relay has the secret.
pub type Proof = [u8; 32];

/// Why a feed cannot be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The greeting is something else.
    #[error("the other end is no q3ded TV port")]
    Stranger,
    /// It is another release's.
    #[error("the other end's feed has version {0}, and this q3ded's has version {VERSION}")]
    Version(u32),
    /// The proof is wrong.
    #[error("the two ends do not have the same sv_tvSecret")]
    WrongSecret,
    /// A message fails its check.
    #[error("a message was changed on its way, or its sender does not have sv_tvSecret")]
    Forged,
    /// A message is too long, or of no known kind.
    #[error("a message is malformed, or over 16 MiB")]
    Malformed,
}

/// One message of a feed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cue {
    /// Nothing, to show that the source is there.
    Beat,
    /// A frame of the stream, to be shown now.
    Frame(Bytes),
    /// What viewers' passwords must open from now on.
    Lock(Option<Lock>),
    /// How fast the frames come from now on.
    Pace(Pace),
}

impl Cue {
    fn write(&self, out: &mut Vec<u8>) {
        let parts: [&[u8]; 3] = match self {
            Self::Beat => [&[0], &[], &[]],
            Self::Frame(frame) => [&[1], frame, &[]],
            Self::Lock(None) => [&[2], &[], &[]],
            Self::Lock(Some(lock)) => [&[2], &lock.salt, &lock.digest],
            Self::Pace(pace) => [&[3], &pace.percent.to_le_bytes(), &[pace.is_paused.into()]],
        };
        parts.iter().for_each(|part| out.extend_from_slice(part));
    }

    fn read(bytes: &[u8]) -> Option<Self> {
        Some(match *bytes {
            [0] => Self::Beat,
            [1, ref frame @ ..] => Self::Frame(Bytes::copy_from_slice(frame)),
            [2] => Self::Lock(None),
            [2, ref lock @ ..] => {
                let (&salt, digest) = lock.split_first_chunk()?;
                Self::Lock(Some(Lock { salt, digest: digest.try_into().ok()? }))
            }
            [3, low, high, is_paused] => {
                let percent = u16::from_le_bytes([low, high]);
                let pace = Pace { percent, is_paused: is_paused != 0 };
                Self::Pace(Pace::PERCENTS.contains(&percent).then_some(pace)?)
            }
            _ => return None,
        })
    }
}

/// The greeting of an end that has drawn these random bytes.
pub fn greeting(random: [u8; 32]) -> Greeting {
    let mut greeting = [0; _];
    greeting.copy_from_slice(&[&MAGIC[..], &VERSION.to_le_bytes(), &random].concat());
    greeting
}

/// Whether the other end speaks this protocol.
pub fn check_greeting(greeting: &Greeting) -> Result<(), Error> {
    let [magic, version, ..] = bytemuck::cast::<_, [[u8; 4]; 10]>(*greeting);
    match u32::from_le_bytes(version) {
        _ if magic != MAGIC => Err(Error::Stranger),
        VERSION => Ok(()),
        other => Err(Error::Version(other)),
    }
}

/// What both ends know once they have greeted each other.
pub struct Handshake {
    secret: hmac::Key,
    greetings: [Greeting; 2],
}

impl Handshake {
    /// From the secret, the source's greeting and the relay's.
    pub fn new(secret: &[u8], source: Greeting, relay: Greeting) -> Self {
        Self { secret: hmac::Key::new(hmac::HMAC_SHA256, secret), greetings: [source, relay] }
    }

    fn message(&self, purpose: &[u8]) -> Vec<u8> {
        [purpose, self.greetings.as_flattened()].concat()
    }

    fn derive(&self, purpose: &[u8]) -> [u8; 32] {
        let mut derived = [0; _];
        derived.copy_from_slice(hmac::sign(&self.secret, &self.message(purpose)).as_ref());
        derived
    }

    /// What the relay sends after its greeting.
    pub fn proof(&self) -> Proof {
        self.derive(b"relay")
    }

    /// Checks that, at the source.
    pub fn verify(&self, proof: &Proof) -> Result<(), Error> {
        hmac::verify(&self.secret, &self.message(b"relay"), proof).map_err(|_| Error::WrongSecret)
    }

    /// The means to write or read the cues.
    pub fn into_cipher(self) -> Cipher {
        let key = aead::UnboundKey::new(&aead::CHACHA20_POLY1305, &self.derive(b"feed"));
        Cipher { key: aead::LessSafeKey::new(key.expect("the key has 32 bytes")), count: 0 }
    }
}

/// One end of a feed. Each message is its length in four bytes, and then a sealed [`Cue`].
pub struct Cipher {
    key: aead::LessSafeKey,
    count: u64,
}

impl Cipher {
    /// Messages are counted, so none can be dropped, repeated or moved.
    fn next_nonce(&mut self) -> aead::Nonce {
        let mut nonce = [0; aead::NONCE_LEN];
        nonce[..8].copy_from_slice(&self.count.to_le_bytes());
        self.count += 1;
        aead::Nonce::assume_unique_for_key(nonce)
    }

    /// The whole message for a cue.
    pub fn seal(&mut self, cue: &Cue) -> Vec<u8> {
        let (mut body, nonce) = (Vec::new(), self.next_nonce());
        cue.write(&mut body);
        let sealed = self.key.seal_in_place_append_tag(nonce, aead::Aad::empty(), &mut body);
        sealed.expect("a cue is far below the cipher's limit");
        [&(body.len() as u32).to_le_bytes()[..], &body].concat()
    }

    /// How many bytes follow these first four of a message.
    pub fn body_len(start: [u8; 4]) -> Result<usize, Error> {
        let length = u32::from_le_bytes(start) as usize;
        (length <= 1 + MAX_FRAME + aead::MAX_TAG_LEN).then_some(length).ok_or(Error::Malformed)
    }

    /// The cue in those bytes.
    pub fn open(&mut self, body: &mut [u8]) -> Result<Cue, Error> {
        let nonce = self.next_nonce();
        let opened = self.key.open_in_place(nonce, aead::Aad::empty(), body);
        Cue::read(opened.map_err(|_| Error::Forged)?).ok_or(Error::Malformed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn handshake(secret: &str, relays_random: u8) -> Handshake {
        Handshake::new(secret.as_bytes(), greeting([1; 32]), greeting([relays_random; 32]))
    }

    #[test]
    fn a_proof_needs_the_secret_and_serves_only_once() {
        let source = handshake("secret", 2);
        assert_eq!(source.verify(&handshake("secret", 2).proof()), Ok(()));
        for other in [handshake("Secret", 2), handshake("secret", 3)] {
            assert_eq!(source.verify(&other.proof()), Err(Error::WrongSecret));
        }
    }

    #[test]
    fn cues_arrive_whole_and_in_order_or_not_at_all() {
        let [mut source, mut relay] = [(); 2].map(|()| handshake("secret", 2).into_cipher());
        let lock = Lock { salt: [3; 16], digest: [4; 32] };
        let pace = Pace { percent: 250, is_paused: true };
        for cue in
            [Cue::Lock(Some(lock)), Cue::Lock(None), Cue::Pace(pace), Cue::Frame("abc".into())]
        {
            assert_eq!(relay.open(&mut source.seal(&cue)[4..]), Ok(cue));
        }
        let standstill = Cue::Pace(Pace { percent: 0, is_paused: false });
        assert_eq!(relay.open(&mut source.seal(&standstill)[4..]), Err(Error::Malformed));
        source.seal(&Cue::Lock(Some(lock)));
        assert_eq!(relay.open(&mut source.seal(&Cue::Beat)[4..]), Err(Error::Forged));
        assert_eq!(Cipher::body_len([0xff; 4]), Err(Error::Malformed));
    }
}
