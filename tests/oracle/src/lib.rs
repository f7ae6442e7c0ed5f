//! Questions about a map, which any Quake III server can be made to answer.
//!
//! A [`Script`] is a list of syscalls, drawn from the map's own files and a fixed seed. A small
//! QVM, the [`relay`], makes those calls and writes down what they give. `digests.txt` holds the
//! digests of ioquake3's answers, and this crate's test holds q3ded's against them.

mod bots;
mod dice;
mod map_files;
pub mod relay;
mod script;
mod world;

use std::path::{Path, PathBuf};

use q3_testkit::OpenArena;

pub use crate::script::Script;

/// The file of digests.
pub const DIGESTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/digests.txt");

/// All the questions about one of OpenArena's maps.
///
/// # Panics
/// If there is no such map.
pub fn questions_about(files: &mut OpenArena, map: &str) -> Script {
    let bsp = files.read(&format!("maps/{map}.bsp")).expect("an installed map");
    let bsp = map_files::Bsp::parse(&bsp);
    let mut script = Script::new();
    if let Some(aas) = files.read(&format!("maps/{map}.aas")) {
        bots::ask(&mut script, map, &bsp, &map_files::Aas::parse(&aas));
    }
    world::ask(&mut script, &bsp);
    script
}

/// A map's line in the file of digests. Its first digest covers the questions, so that a change in
/// them or in the map is not taken for a wrong answer.
pub fn digest_line(map: &str, script: &Script, answers: &[u8]) -> String {
    let [questions, answers] = [script.bytes(), answers].map(digest);
    format!("{map} {} {questions:016x} {answers:016x}", script.question_count())
}

/// Where the recorder leaves the reference's whole answers, for finding the first that differs.
pub fn recorded_answers(map: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../target/oracle").join(map)
}

/// FNV-1a.
fn digest(bytes: &[u8]) -> u64 {
    let step = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    bytes.iter().fold(0xcbf2_9ce4_8422_2325, step)
}
