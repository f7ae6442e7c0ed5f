//! Patterns that take a message apart, and the templates by which the game recognises orders.
//!
//! ```text
//! MTCONTEXT_INITIALTEAMCHAT { NETNAME, ": defend "|": guard ", "the "|"", KEYAREA = (MSG_DEFEND, 0); }
//! ```
//!
//! A number is a variable, which takes the text up to the next piece. Matching never backtracks: the
//! first alternative that is found stands.

use std::ops::Range;

use q3_abi::bot::CHAT_VARIABLES;
use q3_base::text::starts_with_folded;

use super::{Context, words};
use crate::script::{Reader, Result, Word};

/// The part of a message that each variable took.
pub type Captures = [Option<Range<usize>>; CHAT_VARIABLES];

#[derive(Debug)]
pub(super) struct Pattern(Vec<Piece>);

#[derive(Debug)]
enum Piece {
    Variable(usize),
    AnyOf(Vec<Box<[u8]>>),
}

impl Pattern {
    pub fn parse(reader: &mut Reader<'_>) -> Result<Self> {
        let mut is_variable_open = false;
        let pieces = reader.list(",", |reader| match reader.next()? {
            Word::Number(_) if is_variable_open => {
                Err(reader.error("two variables need some text between them"))
            }
            Word::Number(number) => {
                is_variable_open = true;
                variable_index(reader, number.int).map(Piece::Variable)
            }
            Word::String(first) => {
                let mut texts: Vec<Box<[u8]>> = vec![first.into()];
                while reader.eat("|") {
                    texts.push(reader.string()?.into());
                }
                is_variable_open &= texts.iter().any(|text| text.is_empty());
                Ok(Piece::AnyOf(texts))
            }
            other => Err(reader.unexpected(other, "a string or a variable")),
        });
        pieces.map(Self)
    }

    /// What the variables take, if the pattern covers the whole of `message`.
    pub fn captures(&self, message: &[u8]) -> Option<Captures> {
        let mut captures = Captures::default();
        let (mut at, mut open_variable) = (0, None);
        for piece in &self.0 {
            match piece {
                Piece::Variable(index) => {
                    captures[*index] = Some(at..message.len());
                    open_variable = Some(*index);
                }
                Piece::AnyOf(texts) => {
                    let rest = &message[at..];
                    let (skipped, length) = texts.iter().find_map(|text| {
                        let skipped = match open_variable {
                            Some(_) => words::find(rest, text),
                            None => starts_with_folded(rest, text).then_some(0),
                        };
                        Some((skipped?, text.len()))
                    })?;
                    if let Some(index) = open_variable.take_if(|_| length > 0) {
                        captures[index].as_mut()?.end = at + skipped;
                    }
                    at += skipped + length;
                }
            }
        }
        (open_variable.is_some() || at == message.len()).then_some(captures)
    }
}

pub(super) fn variable_index(reader: &Reader<'_>, number: i64) -> Result<usize> {
    (usize::try_from(number).ok().filter(|&index| index < CHAT_VARIABLES)).ok_or_else(|| {
        reader.error(format_args!("variable {number} is not below {CHAT_VARIABLES}"))
    })
}

/// The kinds of message that the game can recognise, in the order in which they are tried.
#[derive(Debug, Default)]
pub struct Templates(Vec<Template>);

#[derive(Debug)]
struct Template {
    context: Context,
    pattern: Pattern,
    kind: i32,
    subtype: i32,
}

/// A message that fits a template.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Recognised {
    /// The game's number for the kind of message.
    pub kind: i32,
    /// The game's flags for its details.
    pub subtype: i32,
    /// Its variable parts.
    pub captures: Captures,
}

impl Templates {
    pub(super) fn parse(reader: &mut Reader<'_>) -> Result<Self> {
        let blocks = reader.all(|reader| {
            let context = Context(reader.int()?);
            reader.block(|reader| template(reader, context))
        })?;
        Ok(Self(blocks.into_iter().flatten().collect()))
    }

    /// The first template for `context` that `message` fits.
    pub fn recognise(&self, message: &[u8], context: Context) -> Option<Recognised> {
        self.0.iter().filter(|template| template.context.overlaps(context)).find_map(|template| {
            let captures = template.pattern.captures(message)?;
            Some(Recognised { kind: template.kind, subtype: template.subtype, captures })
        })
    }
}

fn template(reader: &mut Reader<'_>, context: Context) -> Result<Template> {
    let pattern = Pattern::parse(reader)?;
    reader.expect("=")?;
    reader.expect("(")?;
    let kind = reader.int()?;
    reader.expect(",")?;
    let subtype = reader.int()?;
    reader.expect(")")?;
    reader.expect(";").map(|()| Template { context, pattern, kind, subtype })
}
