//! Makes QVM files for tests and fuzz targets, and runs one on both engines.

mod assembler;
mod compare;
mod generator;

pub use assembler::{Assembled, assemble};
pub use compare::{Outcome, assert_engines_agree, run};
pub use generator::generate;
