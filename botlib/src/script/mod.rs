//! The language of bot files.
//!
//! Characters, weights, chats and the lists of items and weapons share one syntax: C's tokens and
//! comments, `#include`, `#define` with arguments, `#if` and its kin, and two ways to calculate,
//! `$evalint(...)` and `$evalfloat(...)`. A [`Loader`] precompiles a file into a `Script`, a flat
//! list of tokens, and each kind of file parses that through a `Reader`.
//!
//! A mistake ends the list where it stands and is reported by whoever reads that far, so one in a
//! part of the file that nobody needs does no harm.

mod expression;
mod lexer;
mod macros;
mod precompiler;
mod reader;
mod source;
mod token;

use std::io::ErrorKind;

use q3_base::text::Escaped;
use q3_base::{BString, ByteSlice};
pub(crate) use reader::{Reader, Word};
pub use source::Source;
use token::{Text, Token};

use crate::Files;

/// Games add one, `MISSIONPACK`. Each is read again for every file.
const MAX_GLOBAL_DEFINES: usize = 256;

/// A file that is missing or has a mistake in it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ScriptError(Box<str>);

impl ScriptError {
    fn at(path: &[u8], line: u32, problem: impl std::fmt::Display) -> Self {
        Self(format!("{}, line {line}: {problem}", Escaped(path)).into())
    }

    pub(crate) fn in_file(path: &[u8], problem: impl std::fmt::Display) -> Self {
        Self(format!("{}: {problem}", Escaped(path)).into())
    }
}

pub(crate) type Result<T = ()> = std::result::Result<T, ScriptError>;

/// What is wrong, before the file and line are added.
type Problem = String;

/// The macros that every script starts with.
#[derive(Clone, Debug, Default)]
pub struct Defines(Vec<BString>);

impl Defines {
    /// Adds a macro, written as it would be after `#define`.
    pub fn add(&mut self, definition: &[u8]) -> Result {
        if self.0.iter().any(|known| known == definition) {
            return Ok(());
        }
        if self.0.len() == MAX_GLOBAL_DEFINES {
            let problem = format_args!("the game added more than {MAX_GLOBAL_DEFINES} macros");
            return Err(ScriptError::in_file(definition, problem));
        }
        precompiler::check_definition(definition)?;
        self.0.push(definition.into());
        Ok(())
    }
}

/// Finds scripts and precompiles them.
#[derive(Clone, Copy)]
pub struct Loader<'a> {
    files: &'a dyn Files,
    defines: &'a Defines,
}

impl<'a> Loader<'a> {
    /// A loader that reads from `files` and starts every script with `defines`.
    pub fn new(files: &'a dyn Files, defines: &'a Defines) -> Self {
        Self { files, defines }
    }

    fn read(self, path: &[u8]) -> std::result::Result<Vec<u8>, Problem> {
        self.files.read(path).map_err(|error| match error.kind() {
            ErrorKind::NotFound => "there is no such file".into(),
            _ => error.to_string(),
        })
    }

    /// A file in `botfiles`, where its includes are looked for too.
    pub(crate) fn bot_file(self, name: &[u8]) -> Result<Script> {
        precompiler::run(self, "botfiles/", name)
    }

    /// Opens any file for the game to read token by token.
    pub fn source(self, path: &[u8]) -> Result<Source> {
        precompiler::run(self, "", path).map(Source::new)
    }
}

/// A precompiled file.
#[derive(Debug, Default)]
pub(crate) struct Script {
    text: Text,
    /// The file itself, then each one that was included.
    paths: Vec<BString>,
    tokens: Vec<Token>,
    /// The line on which precompiling stopped.
    last_line: u32,
    /// Why it stopped, if that was not the end of the file.
    mistake: Option<ScriptError>,
}

impl Script {
    pub(crate) fn reader(&self) -> Reader<'_> {
        Reader::new(self)
    }

    pub(crate) fn path(&self) -> &[u8] {
        self.paths[0].as_bytes()
    }
}
