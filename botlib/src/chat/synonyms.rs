//! Synonyms, which make orders easier to match and a bot's lines less alike.
//!
//! ```text
//! CONTEXT_NORMAL { [("do not", 1), ("don't", 2), ("dont", 0)] }
//! ```
//!
//! The first of a group is its standard form. The number says how often a bot writes each form.
//! Contexts are bits, and nested blocks add theirs together.

use super::words::{replace_at, replace_word, starts_with_word};
use super::{Context, MAX_MESSAGE_LENGTH};
use crate::Random;
use crate::script::{Reader, Result, Word};

/// The game has no way to say how much room it has. Its 256 bytes hold a name and a place in front
/// of the text, and this is what the longest of those leave.
const MAX_STANDARDISED_LENGTH: usize = 148;

/// Groups of words that mean the same.
#[derive(Debug, Default)]
pub struct Synonyms(Vec<Group>);

#[derive(Debug)]
struct Group {
    context: Context,
    /// There is at least one, and none is empty.
    forms: Vec<Form>,
}

#[derive(Debug)]
struct Form {
    text: Box<[u8]>,
    frequency: f32,
}

impl Synonyms {
    pub(super) fn parse(reader: &mut Reader<'_>) -> Result<Self> {
        let (mut groups, mut contexts) = (Vec::new(), Vec::new());
        while !contexts.is_empty() || reader.has_more() {
            let context = contexts.last().copied().unwrap_or(Context(0));
            match reader.next()? {
                Word::Number(bits) => {
                    reader.expect("{")?;
                    contexts.push(Context(context.0 | bits.int as i32));
                }
                Word::Mark(b"}") if contexts.pop().is_some() => {}
                Word::Mark(b"[") => {
                    groups.push(Group { context, forms: reader.list(",", form)? });
                    reader.expect("]")?;
                }
                // A context whose macro was never defined arrives as a bare name. ioquake3 skips
                // it.
                Word::Name(_) | Word::String(_) => {}
                other => return Err(reader.unexpected(other, "a context or [")),
            }
        }
        Ok(Self(groups))
    }

    fn groups(&self, context: Context) -> impl Iterator<Item = &[Form]> {
        self.0.iter().filter(move |group| group.context.overlaps(context)).map(|g| &g.forms[..])
    }

    /// Every form that is not standard, with the standard one.
    fn variants(&self, context: Context) -> impl Iterator<Item = (&[u8], &[u8])> {
        self.groups(context)
            .flat_map(|forms| forms[1..].iter().map(|form| (&*form.text, &*forms[0].text)))
    }

    /// Puts every word into its standard form.
    pub fn standardise(&self, text: &mut Vec<u8>, context: Context) {
        for (variant, standard) in self.variants(context) {
            replace_word(text, variant, standard, MAX_STANDARDISED_LENGTH);
        }
    }

    /// The same, but no word is replaced twice, so that a reply can swap "my" and "your".
    pub(super) fn mirror(&self, text: &mut Vec<u8>, context: Context) {
        let mut at = 0;
        while at < text.len() {
            let rest = &text[at..];
            let found = self.variants(context).find(|(variant, standard)| {
                starts_with_word(rest, variant) && !starts_with_word(rest, standard)
            });
            if let Some((variant, standard)) = found {
                replace_at(text, at, variant, standard, MAX_MESSAGE_LENGTH);
            }
            at += text[at..].iter().position(|&byte| byte <= b' ').unwrap_or(text.len()) + 1;
        }
    }

    /// Puts the words of each group into one form, drawn by its frequency.
    pub(super) fn vary(&self, text: &mut Vec<u8>, context: Context, random: &mut Random) {
        for forms in self.groups(context) {
            let Some(chosen) = random.weighted(forms.iter().map(|form| form.frequency)) else {
                continue;
            };
            for other in forms[..chosen].iter().chain(&forms[chosen + 1..]) {
                replace_word(text, &other.text, &forms[chosen].text, MAX_MESSAGE_LENGTH);
            }
        }
    }
}

fn form(reader: &mut Reader<'_>) -> Result<Form> {
    reader.expect("(")?;
    let text = reader.string()?;
    if text.is_empty() {
        return Err(reader.error("a synonym cannot be empty"));
    }
    reader.expect(",")?;
    let frequency = reader.number()?.float;
    reader.expect(")").map(|()| Form { text: text.into(), frequency })
}
