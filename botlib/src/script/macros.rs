//! What `#define` stores, and how a macro's body takes in its arguments.

use q3_base::text::Escaped;

use super::Problem;
use super::token::{Gap, Kind, Span, Text, Token};

/// As many as ioquake3 allows.
const MAX_PARAMETERS: usize = 128;

#[derive(Debug)]
pub struct Macro {
    pub parameters: usize,
    body: Vec<Piece>,
}

#[derive(Clone, Copy, Debug)]
enum Piece {
    Token(Token),
    Argument(usize),
    /// `#name`: an argument as a string.
    Quoted(usize),
    /// `##`: joins its neighbours into one token.
    Paste,
}

impl Macro {
    /// Reads what follows the macro's `name` on a `#define` line.
    pub fn parse(text: &Text, name: Span, line: &[Token]) -> Result<Self, Problem> {
        let (parameters, tokens) = match line {
            [open, rest @ ..] if open.gap == Gap::None && open.is(text, "(") => {
                parameter_list(text, rest)?
            }
            _ => (Vec::new(), line),
        };
        let parameter = |token: &Token| {
            let spelled = (token.kind == Kind::Name).then(|| &text[token.text])?;
            parameters.iter().position(|&parameter| parameter == spelled)
        };
        let mut body = Vec::with_capacity(tokens.len());
        let mut tokens = tokens.iter();
        while let Some(token) = tokens.next() {
            body.push(if let Some(index) = parameter(token) {
                Piece::Argument(index)
            } else if token.is(text, "#") {
                Piece::Quoted(tokens.next().and_then(parameter).ok_or("# needs a parameter")?)
            } else if token.is(text, "##") {
                Piece::Paste
            } else if token.kind == Kind::Name && text[token.text] == text[name] {
                // ioquake3 leaves a macro's own name out of its body.
                continue;
            } else {
                Piece::Token(Token { gap: Gap::None, ..*token })
            });
        }
        if matches!(body[..], [Piece::Paste, ..] | [.., Piece::Paste]) {
            return Err("## needs a token on each side".into());
        }
        Ok(Self { parameters: parameters.len(), body })
    }

    /// How many tokens are handled when it is expanded with these arguments.
    pub fn cost(&self, arguments: &[Vec<Token>]) -> usize {
        let cost = |piece: &Piece| match *piece {
            Piece::Argument(index) | Piece::Quoted(index) => 1 + argument(arguments, index).len(),
            Piece::Token(_) | Piece::Paste => 1,
        };
        self.body.iter().map(cost).sum()
    }

    /// Appends the body, with `arguments` in place of the parameters, to `out`.
    pub fn expand(
        &self,
        text: &mut Text,
        arguments: &[Vec<Token>],
        out: &mut Vec<Token>,
    ) -> Result<(), Problem> {
        let first = out.len();
        let mut pasting = false;
        for &piece in &self.body {
            let seam = out.len();
            match piece {
                Piece::Token(token) => out.push(token),
                Piece::Argument(index) => out.extend_from_slice(argument(arguments, index)),
                Piece::Quoted(index) => out.push(quote(text, argument(arguments, index))?),
                Piece::Paste => {}
            }
            if pasting && first < seam && seam < out.len() {
                let right = out.remove(seam);
                out[seam - 1] = paste(text, out[seam - 1], right)?;
            }
            pasting = matches!(piece, Piece::Paste);
        }
        Ok(())
    }
}

/// An argument that was left out is empty.
fn argument(arguments: &[Vec<Token>], index: usize) -> &[Token] {
    arguments.get(index).map_or(&[], Vec::as_slice)
}

/// The names before the closing parenthesis, and the tokens after it.
fn parameter_list<'a>(
    text: &'a Text,
    tokens: &'a [Token],
) -> Result<(Vec<&'a [u8]>, &'a [Token]), Problem> {
    let close = tokens.iter().position(|token| token.is(text, ")"));
    let (list, body) = tokens.split_at(close.ok_or("the macro's parameters need a )")?);
    let mut names = Vec::new();
    for entry in list.split(|token| token.is(text, ",")).filter(|_| !list.is_empty()) {
        match entry {
            [Token { kind: Kind::Name, text: name, .. }] if !names.contains(&&text[*name]) => {
                names.push(&text[*name]);
            }
            _ => return Err("a macro's parameters must be different names, between commas".into()),
        }
        if names.len() > MAX_PARAMETERS {
            return Err(format!("the macro has more than {MAX_PARAMETERS} parameters"));
        }
    }
    Ok((names, &body[1..]))
}

fn quote(text: &mut Text, tokens: &[Token]) -> Result<Token, Problem> {
    let joined =
        tokens.iter().try_fold(Span::default(), |all, token| text.join(all, token.text))?;
    Ok(Token::new(Kind::String, joined))
}

fn paste(text: &mut Text, left: Token, right: Token) -> Result<Token, Problem> {
    match (left.kind, right.kind) {
        (Kind::Name, Kind::Name | Kind::Number(_)) | (Kind::String, Kind::String) => {
            Ok(Token { text: text.join(left.text, right.text)?, ..left })
        }
        _ => Err(format!(
            "## cannot join {} and {}",
            Escaped(&text[left.text]),
            Escaped(&text[right.text])
        )),
    }
}
