//! The lines that bots say, and the files that hold them.
//!
//! A line joins strings, numbered variables, and names of phrase lists to draw from:
//!
//! ```text
//! insult = { "slowpoke"; "camper"; }                       // rnd.c
//! chat "sarge" { type "kill_rail" { "Got you, ", 0, ", you ", insult; } }
//! ```

use std::cell::Cell;

use q3_base::BString;
use q3_base::text::Escaped;
use rustc_hash::FxHashMap;

use super::patterns::variable_index;
use crate::Random;
use crate::script::{Reader, Result, Word};

/// Seconds before a line is said again, if there is another to say.
const REST_TIME: f32 = 20.0;

/// Bots hold thousands of lines, so each is one string. This byte, which no script string can
/// hold, brackets each part that is not text: a variable's digit or a phrase list's name.
const BRACKET: u8 = 0;

#[derive(Debug)]
pub(super) struct Line {
    packed: Box<[u8]>,
    /// The time before which the line is not said again. Bots that share the line share this, so
    /// that they do not echo each other.
    rests_until: Cell<f32>,
}

pub(super) enum Part<'a> {
    Text(&'a [u8]),
    Variable(usize),
    Phrase(&'a [u8]),
}

impl Line {
    fn parse(reader: &mut Reader<'_>) -> Result<Self> {
        let mut packed = Vec::new();
        reader.list(",", |reader| {
            match reader.next()? {
                Word::String(text) => packed.extend_from_slice(text),
                Word::Name(list) => packed.extend([BRACKET].iter().chain(list).chain(&[BRACKET])),
                Word::Number(number) => {
                    let digit = b'0' + variable_index(reader, number.int)? as u8;
                    packed.extend([BRACKET, digit, BRACKET]);
                }
                other => return Err(reader.unexpected(other, "a string, a variable or a name")),
            }
            Ok(())
        })?;
        reader.expect(";")?;
        Ok(Self { packed: packed.into(), rests_until: Cell::new(f32::MIN) })
    }

    pub fn parts(&self) -> impl Iterator<Item = Part<'_>> {
        self.packed.split(|&byte| byte == BRACKET).enumerate().map(|(index, part)| match *part {
            _ if index % 2 == 0 => Part::Text(part),
            [digit @ b'0'..=b'9'] => Part::Variable((digit - b'0').into()),
            _ => Part::Phrase(part),
        })
    }
}

/// Lines for one occasion.
#[derive(Debug)]
pub(super) struct Lines(pub Box<[Line]>);

impl Lines {
    pub fn parse(reader: &mut Reader<'_>) -> Result<Self> {
        Ok(Self(reader.block(Line::parse)?.into()))
    }

    /// Draws a line that was not said lately, or else takes the one whose rest ends first.
    ///
    /// As in ioquake3, that does not lengthen its rest. Team leaders run out of lines all the time,
    /// and not every line is understood as an order, so the mix shows in how teams play.
    pub fn choose(&self, now: f32, random: &mut Random) -> Option<&Line> {
        let rested = self.0.iter().filter(|line| line.rests_until.get() <= now);
        if let Some(line) = random.pick(rested) {
            line.rests_until.set(now + REST_TIME);
            return Some(line);
        }
        let by_rest = |a: &&Line, b: &&Line| a.rests_until.get().total_cmp(&b.rests_until.get());
        self.0.iter().rev().min_by(by_rest)
    }
}

/// The named lists of phrases that lines draw from.
#[derive(Debug, Default)]
pub(super) struct Phrases(FxHashMap<BString, Lines>);

impl Phrases {
    pub fn parse(reader: &mut Reader<'_>) -> Result<Self> {
        let lists = reader.all(|reader| {
            let name = reader.name()?.into();
            reader.expect("=")?;
            Ok((name, Lines::parse(reader)?))
        })?;
        // Of two lists with one name, the first counts.
        Ok(Self(lists.into_iter().rev().collect()))
    }

    pub fn draw(&self, list: &[u8], random: &mut Random) -> Option<&Line> {
        random.pick(self.0.get(list)?.0.iter())
    }
}

/// What one bot says of its own accord, by occasion.
#[derive(Debug)]
pub struct Repertoire(Vec<(BString, Lines)>);

impl Repertoire {
    /// Reads the chat called `name`. A file may hold several.
    pub(super) fn parse(reader: &mut Reader<'_>, name: &[u8]) -> Result<Self> {
        let mut found = None;
        while reader.has_more() {
            reader.expect("chat")?;
            if reader.string()?.eq_ignore_ascii_case(name) {
                found.get_or_insert_with(Vec::new).extend(reader.block(|reader| {
                    reader.expect("type")?;
                    Ok((reader.string()?.into(), Lines::parse(reader)?))
                })?);
            } else {
                reader.skip_block()?;
            }
        }
        let missing = || reader.error(format_args!("there is no chat \"{}\"", Escaped(name)));
        found.map(Self).ok_or_else(missing)
    }

    /// Of two blocks for one occasion, the last counts: a bot's own replaces an included one.
    pub(super) fn lines(&self, occasion: &[u8]) -> Option<&Lines> {
        let found = self.0.iter().rfind(|(known, _)| known.eq_ignore_ascii_case(occasion));
        found.map(|(_, lines)| lines)
    }

    /// How many lines there are for an occasion such as `game_enter`.
    pub fn count(&self, occasion: &[u8]) -> usize {
        self.lines(occasion).map_or(0, |lines| lines.0.len())
    }
}
