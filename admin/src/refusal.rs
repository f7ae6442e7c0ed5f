//! Why something that was asked for has not been done.

/// A sentence for whoever asked, and its kind.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    /// The kind.
    pub cause: Cause,
    /// The sentence.
    pub message: String,
}

/// The kinds of [`Refusal`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The request makes no sense.
    Invalid,
    /// The sender lacks the right.
    Forbidden,
    /// What it names is not there.
    Missing,
    /// The server could not do it.
    Failed,
}

impl Cause {
    /// A refusal of this kind.
    pub fn because(self, message: impl ToString) -> Refusal {
        Refusal { cause: self, message: message.to_string() }
    }
}

impl From<q3_bans::Failure> for Refusal {
    fn from(failure: q3_bans::Failure) -> Self {
        match failure {
            q3_bans::Failure::Refused(_) => Cause::Invalid.because(failure),
            q3_bans::Failure::Unsaved(_) => Cause::Failed.because(failure),
        }
    }
}
