//! Quake3e's userinfo filters: nested conditions that end in `drop "reason"`.
//!
//! ```text
//! ip "10.0.0.1" {
//!     name * "Unnamed*" drop "Choose a name."
//!     date "2030-01-01" { drop }
//! }
//! snaps < $sv_fps drop "Raise your snaps."
//! ```
//!
//! A quoted value compares as text in any case, a bare one as an integer, and `$name` reads a cvar.
//! A backslash, which no userinfo can hold, makes a leading `$` plain text. The key `fname` is the
//! name without colours, `ip` can be compared with a network, and `date` is the local time, which
//! compares with `<` unless told otherwise.
//!
//! The text is kept beside the rules and edited in place, so the operator's notes and layout last.

mod scanner;
mod syntax;

use std::cmp::Ordering;
use std::collections::HashSet;
use std::iter;
use std::net::IpAddr;
use std::ops::Range;

use ipnet::IpNet;
use q3_base::number::atoi;
use q3_base::{BStr, BString, ByteSlice, Info, text};

pub use syntax::normal_date;

use crate::store::{List, Mistake};

/// How filters write a moment.
pub const DATE_FORMAT: &str = "%Y-%m-%d %H:%M";

/// A change to the filters.
#[derive(Debug)]
pub enum Edit {
    /// Puts these rules first, but for those that are there already.
    Add(Vec<BString>),
    /// Removes the rules that ended before this date.
    Prune(String),
    /// Removes the outermost rules that have this text.
    Remove(BString),
}

/// A filter file. The first `drop` that is reached wins.
#[derive(Debug, Default)]
pub struct Filters {
    text: BString,
    rules: Vec<Rule>,
}

#[derive(Debug)]
enum Rule {
    Drop { reason: BString, span: Range<usize> },
    If { condition: Condition, then: Vec<Rule>, span: Range<usize> },
}

#[derive(Debug)]
struct Condition {
    key: BString,
    operator: Operator,
    value: BString,
    quoted: bool,
    /// What the value stands for, if the key is `ip`.
    network: Option<IpNet>,
    /// Where in the text it ends.
    end: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Operator {
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
    Matches,
}

/// What conditions are checked against.
pub struct Facts<'a> {
    /// The client's userinfo.
    pub userinfo: &'a Info,
    /// Its address.
    pub address: IpAddr,
    /// The local time, as `YYYY-MM-DD HH:MM`.
    pub date: &'a str,
    /// Looks up a cvar.
    pub cvar: &'a dyn Fn(&[u8]) -> BString,
}

impl List for Filters {
    type Edit = Edit;

    fn parse(text: &[u8]) -> (Self, Vec<Mistake>) {
        let (rules, mistakes) = syntax::parse(text);
        (Self { text: text.into(), rules }, mistakes)
    }

    fn to_text(&self) -> Vec<u8> {
        self.text.to_vec()
    }

    fn apply(&mut self, edit: &Edit) {
        let text = match edit {
            Edit::Add(rules) => {
                let present: HashSet<&[u8]> =
                    self.rules.iter().map(|rule| &self.text[rule.span()]).collect();
                let new = rules.iter().filter(|rule| !present.contains(rule.as_slice()));
                new.flat_map(|rule| rule.iter().chain(b"\n")).chain(&*self.text).copied().collect()
            }
            Edit::Prune(date) => {
                let ended = self.rules.iter().flat_map(|rule| rule.ended_parts(date));
                self.without(ended.filter_map(|mut spans| spans.pop()))
            }
            Edit::Remove(text) => {
                let spans = self.rules.iter().map(Rule::span);
                self.without(spans.filter(|span| self.text[span.clone()] == **text))
            }
        };
        (*self, _) = Self::parse(&text);
    }
}

impl Filters {
    /// The reason for refusing a client, if there is one.
    pub fn refusal(&self, facts: &Facts<'_>) -> Option<&BStr> {
        self.rules.iter().find_map(|rule| rule.refusal(facts))
    }

    /// Whether some rule drops everyone.
    pub fn is_unconditional(&self) -> bool {
        self.rules.iter().any(|rule| matches!(rule, Rule::Drop { .. }))
    }

    /// The rules that ended before `date`, each with the conditions that it stood within.
    pub fn ended(&self, date: &str) -> Vec<BString> {
        let whole = |spans: Vec<Range<usize>>| {
            spans.into_iter().map(|span| &self.text[span]).collect::<Vec<_>>().join(&b' ').into()
        };
        self.rules.iter().flat_map(|rule| rule.ended_parts(date)).map(whole).collect()
    }

    /// The text of each outermost rule that has not ended before `date`.
    pub fn in_force(&self, date: &str) -> impl Iterator<Item = &[u8]> {
        self.rules.iter().filter(|rule| !rule.has_ended(date)).map(|rule| &self.text[rule.span()])
    }

    /// The text, less these parts of it, which are in order.
    fn without(&self, spans: impl Iterator<Item = Range<usize>>) -> Vec<u8> {
        let (mut kept, mut rest) = (Vec::new(), 0);
        for span in spans {
            kept.extend(&self.text[rest..span.start]);
            rest = span.end;
            // A rule that had a line to itself takes that line along.
            let indent = kept.iter().rev().take_while(|byte| b" \t".contains(byte)).count();
            if let (None | Some(b'\n'), Some(b'\n')) =
                (kept.iter().nth_back(indent), self.text.get(rest))
            {
                kept.truncate(kept.len() - indent);
                rest += 1;
            }
        }
        [&kept, &self.text[rest..]].concat()
    }
}

impl Rule {
    fn span(&self) -> Range<usize> {
        let (Self::Drop { span, .. } | Self::If { span, .. }) = self;
        span.clone()
    }

    fn refusal(&self, facts: &Facts<'_>) -> Option<&BStr> {
        match self {
            Self::Drop { reason, .. } if reason.is_empty() => Some("Banned.".into()),
            Self::Drop { reason, .. } => Some(reason.as_bstr()),
            Self::If { condition, then, .. } if condition.holds(facts) => {
                then.iter().find_map(|rule| rule.refusal(facts))
            }
            Self::If { .. } => None,
        }
    }

    /// Whether it can never drop anyone again.
    fn has_ended(&self, date: &str) -> bool {
        let Self::If { condition: Condition { key, operator, value, .. }, then, .. } = self else {
            return false;
        };
        key == "date" && *operator == Operator::Less && !value.starts_with(b"$") && *value <= date
            || !then.is_empty() && then.iter().all(|rule| rule.has_ended(date))
    }

    /// Where in the text the parts of it that have ended are, in order. Each comes last in a list
    /// that starts with the conditions around it.
    fn ended_parts(&self, date: &str) -> Vec<Vec<Range<usize>>> {
        match self {
            Self::Drop { .. } => Vec::new(),
            Self::If { span, .. } if self.has_ended(date) => vec![vec![span.clone()]],
            Self::If { condition, then, span } => {
                let within = |inner| iter::once(span.start..condition.end).chain(inner).collect();
                then.iter().flat_map(|rule| rule.ended_parts(date)).map(within).collect()
            }
        }
    }
}

impl Condition {
    fn holds(&self, facts: &Facts<'_>) -> bool {
        if let Some(network) = self.network {
            return network.contains(&facts.address) != (self.operator == Operator::NotEqual);
        }
        let actual = match self.key.as_slice() {
            b"date" => facts.date.into(),
            b"fname" => text::plain(facts.userinfo.get("name")),
            key => facts.userinfo.get(key).to_owned(),
        };
        let wanted = match self.value.as_slice() {
            [b'$', name @ ..] if !name.is_empty() && name[0] != b'$' => (facts.cvar)(name),
            [b'\\', plain @ ..] | plain => plain.into(),
        };
        let order: Ordering = if self.quoted {
            actual.to_ascii_lowercase().cmp(&wanted.to_ascii_lowercase())
        } else {
            atoi(&actual).cmp(&atoi(&wanted))
        };
        match self.operator {
            Operator::Equal => order.is_eq(),
            Operator::NotEqual => order.is_ne(),
            Operator::Less => order.is_lt(),
            Operator::AtMost => order.is_le(),
            Operator::Greater => order.is_gt(),
            Operator::AtLeast => order.is_ge(),
            // Clan tags are full of brackets, so only `*` and `?` are special here.
            Operator::Matches => text::matches(&wanted.replace("[", "[[]"), &actual),
        }
    }
}

#[cfg(test)]
mod tests;
