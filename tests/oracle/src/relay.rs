//! A game that makes the syscalls listed in one file, and writes their results to another.
//!
//! It does so during `GAME_INIT`. Each call in the file is a header and a block. The header's words
//! are the size of the block, the size of the answer, the syscall's number and its arguments. The
//! block is loaded at a fixed address, to which the arguments can point. The answer is the
//! syscall's result followed by the block as the call left it, or nothing.

use std::fmt::Write;

use q3_abi::{MAX_CLIENTS, PlayerState, SharedEntity};
use q3_vm::testing::{Assembled, assemble};

use crate::script::syscall_number;

/// The file that the relay reads from its mod's folder.
pub const QUESTIONS: &str = "questions.dat";
/// The file that it writes there.
pub const ANSWERS: &str = "answers.dat";

/// As many as the longest syscall takes.
pub(crate) const ARGUMENTS: usize = 13;
pub(crate) const HEADER_WORDS: usize = 3 + ARGUMENTS;
pub(crate) const MAX_BLOCK: usize = 1024;
pub(crate) const ENTITIES: usize = 128;

/// The `.qvm` file.
pub fn image() -> Vec<u8> {
    program().image
}

/// The spaces `entities`, `players` and `kept` keep their contents from one call to the next.
pub(crate) fn program() -> Assembled {
    let [open, read, write, close] =
        ["G_FS_FOPEN_FILE", "G_FS_READ", "G_FS_WRITE", "G_FS_FCLOSE_FILE"].map(syscall_number);
    let mut pass_arguments = String::new();
    for offset in (0..ARGUMENTS).map(|index| 4 * index) {
        let _ = writeln!(
            pass_arguments,
            "const arguments; const {offset}; add; load4; arg {}",
            8 + offset
        );
    }
    assemble(&format!(
        "words input 0; words output 0
         words block_size 0; words answer_size 0; words number 0; space arguments {arguments}
         words result 0; space block {MAX_BLOCK}
         space entities {entities}; space players {players}; space kept 256
         string questions {QUESTIONS}; string answers {ANSWERS}

         vmMain: enter 64
         local 72; load4; const 0; ne done
         const questions; arg 8; const input; arg 12; const 0; arg 16; syscall {open}; pop
         const answers; arg 8; const output; arg 12; const 1; arg 16; syscall {open}; pop

         # At the end of the file nothing is read, and the size stays negative.
         next: const block_size; const -1; store4
         const block_size; arg 8; const {header}; arg 12; const input; load4; arg 16
         syscall {read}; pop
         const block_size; load4; const 0; lti finish
         const block; arg 8; const block_size; load4; arg 12; const input; load4; arg 16
         syscall {read}; pop
         {pass_arguments}
         const result; const number; load4; bcom; call; store4
         const result; arg 8; const answer_size; load4; arg 12; const output; load4; arg 16
         syscall {write}; pop
         const next; jump

         finish: const input; load4; arg 8; syscall {close}; pop
         const output; load4; arg 8; syscall {close}; pop
         done: const 0; leave",
        arguments = 4 * ARGUMENTS,
        header = 4 * HEADER_WORDS,
        entities = ENTITIES * size_of::<SharedEntity>(),
        players = MAX_CLIENTS * size_of::<PlayerState>(),
    ))
}
