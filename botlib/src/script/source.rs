//! A script that the game reads for itself, token by token.

use bytemuck::Zeroable;
use q3_abi::bot::ScriptToken;
use q3_base::text::to_c_array;

use super::Script;
use super::token::{Kind, Number, PUNCTUATION, Token};

/// An open script and how far the game has read it.
#[derive(Debug)]
pub struct Source {
    script: Script,
    position: usize,
    line: u32,
}

impl Source {
    pub(super) fn new(script: Script) -> Self {
        Self { script, position: 0, line: 1 }
    }

    /// The path that it was opened by.
    pub fn path(&self) -> &[u8] {
        self.script.path()
    }

    /// The line that reading has reached, in whichever file is being included.
    pub fn line(&self) -> u32 {
        self.line
    }

    /// About how many bytes it takes up.
    pub fn size(&self) -> usize {
        self.script.text.size() + size_of_val(&self.script.tokens[..])
    }

    fn describe(&self, token: &Token) -> ScriptToken {
        let text = &self.script.text[token.text];
        let plain = |kind, subtype: usize, text: &[u8]| ScriptToken {
            kind,
            subtype: subtype as i32,
            text: to_c_array(text),
            ..ScriptToken::zeroed()
        };
        match token.kind {
            Kind::String => plain(ScriptToken::STRING, text.len() + 2, text),
            Kind::Literal => {
                plain(ScriptToken::LITERAL, text.len() + 2, &[b"'", text, b"'"].concat())
            }
            Kind::Name => plain(ScriptToken::NAME, text.len(), text),
            Kind::Punctuation => {
                let place = PUNCTUATION.iter().position(|mark| mark.as_bytes() == text);
                plain(ScriptToken::PUNCTUATION, place.map_or(0, |place| place + 1), text)
            }
            Kind::Number(number) => {
                let text = if text.is_empty() { spell(number).into() } else { text.to_vec() };
                let described = plain(ScriptToken::NUMBER, number.notation.bits().into(), &text);
                ScriptToken { int: number.int as i32, float: number.float, ..described }
            }
        }
    }
}

impl Iterator for Source {
    type Item = ScriptToken;

    /// The next token. A mistake is logged and ends the script.
    fn next(&mut self) -> Option<ScriptToken> {
        let tokens = &self.script.tokens;
        let line_at = |index| tokens.get(index).map_or(self.script.last_line, |t: &Token| t.line);
        let Some(token) = tokens.get(self.position) else {
            self.line = self.script.last_line;
            if let Some(mistake) = self.script.mistake.take() {
                tracing::error!("{mistake}");
            }
            return None;
        };
        // ioquake3 joins adjacent strings, so after a string it reports the next token's line.
        self.line = line_at(self.position + usize::from(token.kind == Kind::String));
        self.position += 1;
        Some(self.describe(token))
    }
}

/// The text of a calculated number.
fn spell(number: Number) -> String {
    if number.is_integer() { number.int.to_string() } else { format!("{:.2}", number.float) }
}
