//! The arithmetic of `#if`, `$evalint` and `$evalfloat`: C's operators on 64-bit integers or on
//! single-precision floats. Macros have been expanded before an expression gets here.

use q3_base::text::Escaped;

use super::Problem;
use super::token::{Kind, Notation, Number, Text, Token};

/// Far more than anyone writes. The limit protects the stack.
const MAX_NESTING: usize = 64;

/// A type that an expression can be evaluated in.
pub trait Operand: Copy + PartialOrd + From<bool> {
    fn of(number: Number) -> Self;
    /// Whether it is negative, and its magnitude.
    fn split(self) -> (bool, Number);
    fn arithmetic(self, operator: &[u8], other: Self) -> Option<Self>;

    fn is_true(self) -> bool {
        self != false.into()
    }
}

const CALCULATED: Notation = Notation::DECIMAL.union(Notation::LONG);

impl Operand for i64 {
    fn of(number: Number) -> Self {
        number.int
    }

    fn split(self) -> (bool, Number) {
        (self < 0, Number::from_int(self.unsigned_abs(), CALCULATED))
    }

    fn arithmetic(self, operator: &[u8], other: Self) -> Option<Self> {
        Some(match operator {
            b"*" => self.wrapping_mul(other),
            b"/" => self.checked_div(other)?,
            b"%" => self.checked_rem(other)?,
            b"+" => self.wrapping_add(other),
            b"-" => self.wrapping_sub(other),
            b"<<" => self.wrapping_shl(other as u32),
            b">>" => self.wrapping_shr(other as u32),
            b"&" => self & other,
            b"^" => self ^ other,
            b"|" => self | other,
            _ => return None,
        })
    }
}

impl Operand for f32 {
    fn of(number: Number) -> Self {
        number.float
    }

    fn split(self) -> (bool, Number) {
        (self < 0.0, Number::from_float(self.abs(), CALCULATED))
    }

    fn arithmetic(self, operator: &[u8], other: Self) -> Option<Self> {
        match operator {
            b"*" => Some(self * other),
            b"/" if other != 0.0 => Some(self / other),
            b"+" => Some(self + other),
            b"-" => Some(self - other),
            _ => None,
        }
    }
}

pub fn evaluate<T: Operand>(text: &Text, tokens: &[Token]) -> Result<T, Problem> {
    let mut parser = Parser { text, rest: tokens, nesting: 0 };
    let value = parser.conditional()?;
    if parser.rest.is_empty() { Ok(value) } else { Err(parser.expected("an operator")) }
}

/// How tightly a binary operator binds.
fn precedence(operator: &[u8]) -> Option<u8> {
    Some(match operator {
        b"||" => 1,
        b"&&" => 2,
        b"|" => 3,
        b"^" => 4,
        b"&" => 5,
        b"==" | b"!=" => 6,
        b"<" | b"<=" | b">" | b">=" => 7,
        b"<<" | b">>" => 8,
        b"+" | b"-" => 9,
        b"*" | b"/" | b"%" => 10,
        _ => return None,
    })
}

fn apply<T: Operand>(left: T, operator: &[u8], right: T) -> Result<T, Problem> {
    let truth = match operator {
        b"||" => left.is_true() || right.is_true(),
        b"&&" => left.is_true() && right.is_true(),
        b"==" => left == right,
        b"!=" => left != right,
        b"<" => left < right,
        b"<=" => left <= right,
        b">" => left > right,
        b">=" => left >= right,
        b"/" | b"%" if !right.is_true() => return Err("division by zero".into()),
        _ => {
            return (left.arithmetic(operator, right))
                .ok_or_else(|| format!("{} does not work on these numbers", Escaped(operator)));
        }
    };
    Ok(truth.into())
}

struct Parser<'a> {
    text: &'a Text,
    rest: &'a [Token],
    nesting: usize,
}

impl<'a> Parser<'a> {
    /// Unlike C's, a chain of `?:` groups from the left, as it does in ioquake3.
    fn conditional<T: Operand>(&mut self) -> Result<T, Problem> {
        let mut value: T = self.binary(0)?;
        while self.eat("?") {
            let when_true = self.binary(0)?;
            self.expect(":")?;
            let when_false = self.binary(0)?;
            value = if value.is_true() { when_true } else { when_false };
        }
        Ok(value)
    }

    /// A run of operators that all bind more tightly than `floor`.
    fn binary<T: Operand>(&mut self, floor: u8) -> Result<T, Problem> {
        let mut value = self.operand()?;
        while let Some(operator) = self.mark()
            && let Some(precedence) = precedence(operator).filter(|&level| level > floor)
        {
            self.rest = &self.rest[1..];
            value = apply(value, operator, self.binary(precedence)?)?;
        }
        Ok(value)
    }

    fn operand<T: Operand>(&mut self) -> Result<T, Problem> {
        if let [Token { kind: Kind::Number(number), .. }, rest @ ..] = self.rest {
            self.rest = rest;
            return Ok(T::of(*number));
        }
        if self.nesting == MAX_NESTING {
            return Err(format!("the expression nests more than {MAX_NESTING} deep"));
        }
        self.nesting += 1;
        let value = self.compound_operand();
        self.nesting -= 1;
        value
    }

    fn compound_operand<T: Operand>(&mut self) -> Result<T, Problem> {
        let (zero, one) = (T::from(false), T::from(true));
        if self.eat("(") {
            let value = self.conditional()?;
            self.expect(")").map(|()| value)
        } else if self.eat("-") {
            apply(zero, b"-", self.operand()?)
        } else if self.eat("!") {
            apply(zero, b"==", self.operand()?)
        } else if self.eat("~") {
            apply(apply(zero, b"-", one)?, b"^", self.operand()?)
        } else {
            Err(self.expected("a number"))
        }
    }

    fn mark(&self) -> Option<&'a [u8]> {
        let token = self.rest.first().filter(|token| token.kind == Kind::Punctuation)?;
        Some(&self.text[token.text])
    }

    fn eat(&mut self, mark: &str) -> bool {
        let found = self.mark() == Some(mark.as_bytes());
        self.rest = &self.rest[usize::from(found)..];
        found
    }

    fn expect(&mut self, mark: &str) -> Result<(), Problem> {
        if self.eat(mark) { Ok(()) } else { Err(self.expected(mark)) }
    }

    fn expected(&self, what: &str) -> Problem {
        match self.rest.first() {
            Some(token) => format!("expected {what}, found {}", Escaped(&self.text[token.text])),
            None => format!("expected {what} at the end of the expression"),
        }
    }
}
