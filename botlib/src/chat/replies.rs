//! The rules by which bots answer what players say.
//!
//! ```text
//! ["hello", "hi", &name, !"bye", ("i am ", 0)] = 5 { "Hello, ", 0; }
//! ```
//!
//! A rule applies if any plain key holds, every `&` key holds and no `!` key does. Of those that
//! apply, the one with the highest number answers.

use super::lines::Lines;
use super::patterns::{Captures, Pattern};
use super::{Gender, Speaker, words};
use crate::script::{Reader, Result, Word};

#[derive(Debug, Default)]
pub(super) struct Replies(Vec<Rule>);

#[derive(Debug)]
struct Rule {
    keys: Vec<(Role, Key)>,
    priority: f32,
    lines: Lines,
}

#[derive(Clone, Copy, Debug)]
enum Role {
    Enough,
    Required,
    Forbidden,
}

#[derive(Debug)]
enum Key {
    /// The message holds this word.
    Word(Box<[u8]>),
    /// The message fits this pattern.
    Pattern(Pattern),
    /// The message holds the bot's name.
    OwnName,
    /// The bot is one of these.
    Bots(Vec<Box<[u8]>>),
    Gender(Gender),
}

impl Replies {
    pub fn parse(reader: &mut Reader<'_>) -> Result<Self> {
        reader.all(Rule::parse).map(Self)
    }

    /// The lines with which `speaker` would answer, and what the rule's pattern took from `message`.
    pub fn find(&self, speaker: &Speaker, message: &[u8]) -> Option<(&Lines, Captures)> {
        (self.0.iter().filter(|rule| !rule.lines.0.is_empty()))
            .filter_map(|rule| Some((rule, rule.apply(speaker, message)?)))
            .max_by(|a, b| a.0.priority.total_cmp(&b.0.priority))
            .map(|(rule, captures)| (&rule.lines, captures))
    }
}

impl Rule {
    fn parse(reader: &mut Reader<'_>) -> Result<Self> {
        reader.expect("[")?;
        let mut keys = Vec::new();
        while !reader.eat("]") {
            let role = if reader.eat("&") {
                Role::Required
            } else if reader.eat("!") {
                Role::Forbidden
            } else {
                Role::Enough
            };
            keys.push((role, Key::parse(reader)?));
            reader.eat(",");
        }
        reader.expect("=")?;
        Ok(Self { keys, priority: reader.number()?.float, lines: Lines::parse(reader)? })
    }

    fn apply(&self, speaker: &Speaker, message: &[u8]) -> Option<Captures> {
        let (mut applies, mut captures) = (false, None);
        for (role, key) in &self.keys {
            match (role, key.holds(speaker, message, &mut captures)) {
                (Role::Required, false) | (Role::Forbidden, true) => return None,
                (Role::Enough, true) => applies = true,
                _ => {}
            }
        }
        applies.then(|| captures.unwrap_or_default())
    }
}

impl Key {
    fn parse(reader: &mut Reader<'_>) -> Result<Self> {
        Ok(match reader.next()? {
            Word::String(word) => Self::Word(word.into()),
            Word::Name(b"name") => Self::OwnName,
            Word::Name(b"female") => Self::Gender(Gender::Female),
            Word::Name(b"male") => Self::Gender(Gender::Male),
            Word::Name(b"it") => Self::Gender(Gender::Neuter),
            Word::Mark(b"(") => {
                let pattern = Pattern::parse(reader)?;
                reader.expect(")").map(|()| Self::Pattern(pattern))?
            }
            Word::Mark(b"<") => {
                let names = reader.list(",", |reader| reader.string().map(Box::from))?;
                reader.expect(">").map(|()| Self::Bots(names))?
            }
            other => return Err(reader.unexpected(other, "a key")),
        })
    }

    /// The first pattern that fits leaves its `captures`.
    fn holds(&self, speaker: &Speaker, message: &[u8], captures: &mut Option<Captures>) -> bool {
        match self {
            Self::Word(word) => words::find_word(message, word, 0).is_some(),
            Self::Pattern(pattern) => {
                pattern.captures(message).map(|found| captures.get_or_insert(found)).is_some()
            }
            Self::OwnName => words::find(message, &speaker.name).is_some(),
            Self::Bots(names) => {
                names.iter().any(|name| words::find(name, &speaker.name).is_some())
            }
            Self::Gender(gender) => *gender == speaker.gender,
        }
    }
}
