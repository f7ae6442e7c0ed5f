//! What only Windows has.
#![allow(unsafe_code)]

pub mod events;
pub mod prompt;
