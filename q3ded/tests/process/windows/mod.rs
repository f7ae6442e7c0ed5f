//! What only Windows has.
#![allow(unsafe_code)]

pub mod events;
mod prompt;
