//! Byte strings, info strings, tokenizers, C number parsing and vectors.
//!
//! Text is bytes wherever a client, a mod or a file can supply it, and only ASCII case is folded.

mod cache;
pub mod info;
mod mask;
pub mod number;
mod platform;
pub mod text;
mod tokens;
pub mod trig;
mod vector;
mod words;

pub use bstr::{BStr, BString, ByteSlice, ByteVec};
pub use cache::prefetch;
pub use info::Info;
pub use mask::set_bits;
pub use platform::{BYTECODE_NAME, LIBRARY_NAMES, OTHER_WIDTH_LIBRARY_NAMES, X86_LIBRARY_NAMES};
pub use tokens::Tokens;
pub use vector::{Axes, Bounds, Vec3};
pub use words::Words;
