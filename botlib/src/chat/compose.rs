//! Turns a line into a message, by filling in its variables and drawing its phrases.

use q3_abi::bot::ChatVariables;
use q3_base::BString;
use q3_base::text::Escaped;

use super::lines::{Line, Part};
use super::{Chat, Context, MAX_MESSAGE_LENGTH, Speaker};
use crate::Random;
use crate::script::Loader;

/// More than a message has room for. The limit stops lists that name each other in a circle.
const MAX_PHRASES: usize = 64;

/// All that writing a message needs.
pub struct Composer<'a> {
    /// The words to write with.
    pub chat: &'a Chat,
    /// Reads those that are not loaded yet.
    pub loader: Loader<'a>,
    /// Chooses among them.
    pub random: &'a mut Random,
    /// The time in seconds.
    pub now: f32,
    /// Which synonyms may vary the message.
    pub style: Context,
}

impl Composer<'_> {
    /// Something that `speaker` would say on an occasion such as `game_enter`.
    pub fn remark(
        &mut self,
        speaker: &Speaker,
        occasion: &[u8],
        variables: &ChatVariables,
    ) -> Option<BString> {
        let line = speaker.repertoire.as_ref()?.lines(occasion)?.choose(self.now, self.random)?;
        Some(self.write(line, variables))
    }

    /// An answer to `message`, if a rule has one. Variables that `variables` lacks are taken from the
    /// message, and all are turned around by the synonyms of `mirroring`.
    pub fn reply(
        &mut self,
        speaker: &Speaker,
        message: &[u8],
        mirroring: Context,
        mut variables: ChatVariables,
    ) -> Option<BString> {
        let (lines, captures) = self.chat.replies.get(self.loader).find(speaker, message)?;
        for (variable, capture) in variables.0.iter_mut().zip(captures) {
            *variable = variable.take().or_else(|| Some(message[capture?].into()));
            if let Some(text) = variable {
                self.chat.synonyms(self.loader).mirror(text, mirroring);
            }
        }
        let line = lines.choose(self.now, self.random)?;
        Some(self.write(line, &variables))
    }

    fn write(&mut self, line: &Line, variables: &ChatVariables) -> BString {
        let (mut message, mut phrases_left) = (Vec::new(), MAX_PHRASES);
        self.append(&mut message, line, variables, &mut phrases_left);
        self.chat.synonyms(self.loader).vary(&mut message, self.style, self.random);
        // A tilde in a line only keeps the word after it from being varied.
        message.retain(|&byte| byte != b'~');
        message.into()
    }

    fn append(
        &mut self,
        out: &mut Vec<u8>,
        line: &Line,
        variables: &ChatVariables,
        phrases_left: &mut usize,
    ) {
        for part in line.parts() {
            match part {
                Part::Text(text) => out.extend_from_slice(text),
                Part::Variable(index) => {
                    out.extend(variables.0[index].iter().flat_map(|text| text.iter()))
                }
                Part::Phrase(_) if *phrases_left == 0 => {}
                Part::Phrase(list) => {
                    *phrases_left -= 1;
                    match self.chat.phrases.get(self.loader).draw(list, self.random) {
                        Some(phrase) => self.append(out, phrase, variables, phrases_left),
                        None => tracing::warn!("bots have no phrases called {}", Escaped(list)),
                    }
                }
            }
            out.truncate(MAX_MESSAGE_LENGTH);
        }
    }
}
