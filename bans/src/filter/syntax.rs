//! Reads filter files.
//!
//! A rule with a mistake is left out, and the others apply. So is whatever may have been meant to
//! depend on it, because without its condition that would keep out more people than was meant.

use chrono::{NaiveDate, NaiveDateTime};
use q3_base::{BString, ByteSlice, text};
use q3_server::address::parse_network;

use super::scanner::Scanner;
use super::{Condition, DATE_FORMAT, Operator, Rule};
use crate::store::Mistake;

/// Finding the end of a broken rule can take a pass over the file. With this many, it is no filter
/// file, and the rest is not read.
const MAX_BROKEN: usize = 200;
/// Real files nest three or four deep. The limit keeps recursion off the end of the stack.
const MAX_DEPTH: usize = 64;

/// Longer spellings come first, so that `<=` is not read as `<`.
const OPERATORS: [(&str, Operator); 7] = [
    ("==", Operator::Equal),
    ("!=", Operator::NotEqual),
    ("<=", Operator::AtMost),
    (">=", Operator::AtLeast),
    ("<", Operator::Less),
    (">", Operator::Greater),
    ("*", Operator::Matches),
];

/// The rules of a file, and its mistakes in order.
pub fn parse(text: &[u8]) -> (Vec<Rule>, Vec<Mistake>) {
    let mut parser = Parser { at: Scanner::new(text), mistakes: Vec::new(), broken: 0 };
    let mut items = parser.items(0);
    if parser.broken > 0 {
        for item in items.extract_if(.., |item| matches!(item.rule, Rule::Drop { .. })) {
            let problem =
                "this drop would refuse everyone; the file has a mistake, so it is ignored";
            parser.mistakes.push((item.start, problem.into()));
        }
    }
    parser.mistakes.sort_by_key(|(position, _)| *position);
    let (mut line, mut counted) = (1, 0);
    for (position, _) in &mut parser.mistakes {
        line += text[counted..*position].find_iter("\n").count();
        counted = std::mem::replace(position, line);
    }
    (items.into_iter().map(|item| item.rule).collect(), parser.mistakes)
}

/// A date, with or without a time, in the form in which dates compare as text.
pub fn normal_date(text: &[u8]) -> Option<String> {
    let text = text.to_str().ok()?.trim();
    // A short year would parse, and be long past.
    text.split('-').next().filter(|year| year.len() == 4)?;
    if matches!(text.len(), 4 | 7) {
        // A year or a month alone sorts before every moment in it.
        let first_day = format!("{text}{}", &"-01-01"[text.len() - 4..]);
        return first_day.parse::<NaiveDate>().is_ok().then(|| text.into());
    }
    let moment = NaiveDateTime::parse_and_remainder(text, DATE_FORMAT);
    let moment = moment.map(|(moment, _seconds)| moment.format(DATE_FORMAT).to_string());
    moment.or_else(|_| text.parse::<NaiveDate>().map(|day| day.to_string())).ok()
}

/// What was expected instead of the text at hand.
type Expected = &'static str;

const KEY_OR_DROP: Expected = "a key or drop";

/// A rule and its place.
struct Item {
    rule: Rule,
    start: usize,
    indent: Option<usize>,
}

struct Parser<'a> {
    at: Scanner<'a>,
    /// By position, until they are given their lines.
    mistakes: Vec<(usize, String)>,
    /// How many of those are mistakes of syntax.
    broken: usize,
}

impl<'a> Parser<'a> {
    /// Reads the rules of a block up to its closing brace, or those of the file up to its end.
    fn items(&mut self, depth: usize) -> Vec<Item> {
        let (mut items, mut after_mistake) = (Vec::new(), None);
        loop {
            self.at.skip_lines();
            let start = self.at;
            match start.rest {
                [] => return items,
                _ if self.broken == MAX_BROKEN => {
                    self.note(start, "too many mistakes; the rest of the file is ignored".into());
                    self.at.rest = &[];
                }
                [b'}', ..] if depth > 0 => return items,
                [b'}', ..] => {
                    self.at.take("}");
                    // This may close a block whose opening was the last mistake.
                    let inside = after_mistake.take().filter(|_| start.indent().is_some());
                    let left_out = inside.map_or(0, |first| items.drain(first..).count());
                    let effect = format!("the {left_out} rules since the last mistake are ignored");
                    self.note(start, format!("this brace closes nothing; {effect}"));
                }
                _ => match self.rule(depth) {
                    Ok((rule, following)) => {
                        items.push(Item { rule, start: start.position(), indent: start.indent() });
                        items.extend(following);
                    }
                    Err(expected) => {
                        self.leave_out(start, expected);
                        after_mistake = Some(items.len());
                    }
                },
            }
        }
    }

    fn note(&mut self, at: Scanner<'_>, problem: String) {
        self.mistakes.push((at.position(), problem));
        self.broken += 1;
    }

    /// Skips the rule that begins at `start` and has a mistake here.
    fn leave_out(&mut self, start: Scanner<'a>, expected: Expected) {
        let lacks_action = expected == KEY_OR_DROP && self.at.is_at_line_end();
        self.note(self.at, format!("expected {expected}; the rule is ignored"));
        self.at = start;
        self.at.skip_statement();
        // An action on a line of its own was meant to depend on the condition before it.
        loop {
            let mut next = self.at;
            next.skip_lines();
            let is_drop = { next }.word().is_some_and(|word| word.eq_ignore_ascii_case(b"drop"));
            let is_deeper =
                next.indent().zip(start.indent()).is_some_and(|(own, outer)| own > outer);
            if !(lacks_action && (is_drop || is_deeper)) || matches!(next.rest, [] | [b'}', ..]) {
                break;
            }
            self.at = next;
            self.at.skip_statement();
        }
    }

    /// Reads a rule. If its block never closes, this also gives the rules that it had swallowed.
    fn rule(&mut self, depth: usize) -> Result<(Rule, Vec<Item>), Expected> {
        self.at.skip_spaces();
        let start = self.at;
        if depth > MAX_DEPTH {
            return Err("at most 64 nested conditions");
        } else if start.rest.starts_with(b"/*") {
            return Err("*/ to end this comment");
        }
        let key = self.at.word().ok_or(KEY_OR_DROP)?.to_ascii_lowercase();
        if key == b"drop" {
            let (reason, span) = (self.reason()?, start.position()..self.at.position());
            return Ok((Rule::Drop { reason, span }, Vec::new()));
        }
        let condition = self.condition(key.into())?;
        let (line_end, broken) = (self.at, self.broken);
        self.at.skip_lines();
        let (then, following) = if self.at.take("{") {
            self.block(start, depth + 1)
        } else {
            self.at = line_end;
            self.rule(depth + 1).map(|(rule, following)| (vec![rule], following))?
        };
        let is_empty = (then.is_empty() && self.broken == broken).then_some("its block is empty");
        if let Some(cause) = condition.why_never().or(is_empty) {
            self.mistakes.push((start.position(), format!("this can match nobody: {cause}")));
        }
        let end = following.first().map_or(self.at.position(), |item: &Item| item.start);
        Ok((Rule::If { condition, then, span: start.position()..end }, following))
    }

    /// Reads what follows the opening brace of the rule at `start`.
    fn block(&mut self, start: Scanner<'_>, depth: usize) -> (Vec<Rule>, Vec<Item>) {
        let (mut inside, mut following) = (self.items(depth), Vec::new());
        if !self.at.take("}") {
            self.note(
                start,
                "expected a closing brace; the block ends with its indentation".into(),
            );
            let outer = start.indent().unwrap_or_default();
            let end = inside.iter().position(|item| item.indent.is_some_and(|own| own <= outer));
            following = inside.split_off(end.unwrap_or(inside.len()));
        }
        (inside.into_iter().map(|item| item.rule).collect(), following)
    }

    /// Reads what follows a `drop` on its line.
    fn reason(&mut self) -> Result<BString, Expected> {
        match self.at.quoted() {
            Some(reason) => reason.map(BString::from).ok_or("a closing quote"),
            None if self.at.is_at_line_end() || self.at.rest.starts_with(b"}") => {
                Ok(BString::default())
            }
            None => Err("a reason in double quotes"),
        }
    }

    fn condition(&mut self, key: BString) -> Result<Condition, Expected> {
        let implied = if key == "date" { Operator::Less } else { Operator::Equal };
        let stated = OPERATORS.iter().find(|(name, _)| self.at.take(name));
        let operator = stated.map_or(implied, |&(_, operator)| operator);
        let (mut value, quoted): (BString, _) = match self.at.quoted() {
            Some(value) => (value.ok_or("a closing quote")?.into(), true),
            None => (self.bare_value(&key, operator)?.into(), false),
        };
        if key == "date" && operator != Operator::Matches && !value.starts_with(b"$") {
            value = normal_date(&value).ok_or("a date as YYYY-MM-DD or YYYY-MM-DD HH:MM")?.into();
        }
        let is_set = matches!(operator, Operator::Equal | Operator::NotEqual | Operator::Matches);
        let network = (key == "ip" && is_set).then(|| parse_network(value.trim_ascii())).flatten();
        Ok(Condition { key, operator, value, quoted, network, end: self.at.position() })
    }

    /// Bare text would compare as the number 0 and so match nearly everyone.
    fn bare_value(&mut self, key: &[u8], operator: Operator) -> Result<&[u8], Expected> {
        let needs_text = operator == Operator::Matches || matches!(key, b"date" | b"fname");
        let is_number = |word: &&[u8]| {
            word.starts_with(b"$") || word.to_str().is_ok_and(|word| word.parse::<i64>().is_ok())
        };
        let value = self.at.word().filter(is_number).filter(|_| !needs_text);
        value.ok_or("a value: text in double quotes, a whole number or $cvar")
    }
}

impl Condition {
    /// Why no client can meet it, if none can.
    fn why_never(&self) -> Option<&'static str> {
        let value = self.value.strip_prefix(b"\\").unwrap_or(&self.value);
        let is_pattern = self.operator == Operator::Matches;
        let wants_text = self.quoted && (is_pattern || self.operator == Operator::Equal);
        let is_in_address = |byte: &u8| byte.is_ascii_hexdigit() || b".:*?".contains(byte);
        match self.key.as_slice() {
            _ if !wants_text || self.value.starts_with(b"$") || self.network.is_some() => None,
            b"ip"
                if is_pattern
                    && value.iter().all(is_in_address)
                    && value.find_byteset(b"*?").is_some() =>
            {
                None
            }
            b"ip" => {
                Some("ip takes an address, a network such as \"10.0.0.0/8\", or * and a pattern")
            }
            b"fname" if !is_pattern && text::plain(value) != value => {
                Some("fname has no colour codes and no characters outside ASCII; use name")
            }
            _ => value.find_byteset(b"\\;").map(|_| "no userinfo holds a backslash or a semicolon"),
        }
    }
}
