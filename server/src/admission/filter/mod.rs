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
//! The key `fname` is the name without colours, and `date` is the local time, which compares with
//! `<` unless told otherwise.
//!
//! The text is kept beside the rules and edited in place, so the operator's notes and layout last.

mod syntax;

use std::cmp::Ordering;
use std::ops::Range;

use q3_base::number::atoi;
use q3_base::{BStr, BString, ByteSlice, Info, text};

pub use syntax::normal_date;

/// A filter file. The first `drop` that is reached wins.
#[derive(Debug, Default)]
pub struct Filters {
    text: BString,
    rules: Vec<Rule>,
}

#[derive(Debug)]
enum Rule {
    Drop { reason: BString },
    If { condition: Condition, then: Vec<Rule>, span: Range<usize> },
}

#[derive(Debug)]
struct Condition {
    key: BString,
    operator: Operator,
    value: BString,
    quoted: bool,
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
    /// The local time, as `YYYY-MM-DD HH:MM`.
    pub date: &'a str,
    /// Looks up a cvar.
    pub cvar: &'a dyn Fn(&[u8]) -> BString,
}

impl Filters {
    /// The text of the file.
    pub fn text(&self) -> &BStr {
        self.text.as_bstr()
    }

    /// The reason for refusing a client, if there is one.
    pub fn refusal(&self, facts: &Facts<'_>) -> Option<&BStr> {
        self.rules.iter().find_map(|rule| rule.refusal(facts))
    }

    /// Whether some rule drops everyone.
    pub fn is_unconditional(&self) -> bool {
        self.rules.iter().any(|rule| matches!(rule, Rule::Drop { .. }))
    }

    /// Puts `rules` before the present ones.
    pub fn prepend(&mut self, rules: &Self) {
        self.replace_text(&[rules.text.trim_ascii(), b"\n", &self.text].concat());
    }

    /// Removes the rules that ended before `date`, and says whether there were any.
    pub fn prune(&mut self, date: &str) -> bool {
        let (mut kept, mut rest) = (Vec::new(), 0);
        for span in self.rules.iter().flat_map(|rule| rule.ended_parts(date)) {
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
        rest > 0 && self.replace_text(&[&kept, &self.text[rest..]].concat())
    }

    fn replace_text(&mut self, text: &[u8]) -> bool {
        Self::parse(text).map(|filters| *self = filters).is_ok()
    }
}

impl Rule {
    fn refusal(&self, facts: &Facts<'_>) -> Option<&BStr> {
        match self {
            Self::Drop { reason } if reason.is_empty() => Some("Banned.".into()),
            Self::Drop { reason } => Some(reason.as_bstr()),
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

    /// Where in the text the parts of it that have ended are, in order.
    fn ended_parts(&self, date: &str) -> Vec<Range<usize>> {
        match self {
            Self::Drop { .. } => Vec::new(),
            Self::If { span, .. } if self.has_ended(date) => vec![span.clone()],
            Self::If { then, .. } => then.iter().flat_map(|rule| rule.ended_parts(date)).collect(),
        }
    }
}

impl Condition {
    fn holds(&self, facts: &Facts<'_>) -> bool {
        let actual = match self.key.as_slice() {
            b"date" => facts.date.into(),
            b"fname" => text::plain(facts.userinfo.get("name")),
            key => facts.userinfo.get(key).to_owned(),
        };
        let wanted = match self.value.as_slice() {
            [b'$', name @ ..] if !name.is_empty() && name[0] != b'$' => (facts.cvar)(name),
            _ => self.value.clone(),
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
mod tests {
    use super::*;

    const RULES: &str = r#"
        ip "10.0.0.1" { // a comment
            fname * "[x]*" drop "No clans."
            date "2030-01-01"
            { drop }
        }
        snaps < $sv_fps drop "Raise your snaps."
    "#;

    fn refusal(filters: &Filters, userinfo: &str, date: &str) -> Option<String> {
        let facts = Facts { userinfo: &Info::parse(userinfo), date, cvar: &|_| "20".into() };
        filters.refusal(&facts).map(BStr::to_string)
    }

    #[test]
    fn the_first_drop_reached_wins() {
        let filters = Filters::parse(RULES.as_bytes()).unwrap();
        let reason = |userinfo, date| refusal(&filters, userinfo, date);
        assert_eq!(reason(r"\ip\10.0.0.1\name\^1[X]a", "2029-01-01 00:00").unwrap(), "No clans.");
        assert_eq!(reason(r"\ip\10.0.0.1\snaps\20", "2029-01-01 00:00").unwrap(), "Banned.");
        assert_eq!(reason(r"\ip\10.0.0.1\snaps\20", "2030-01-01 00:00"), None);
        assert_eq!(
            reason(r"\ip\10.0.0.2\snaps\9", "2029-01-01 00:00").unwrap(),
            "Raise your snaps."
        );
    }

    #[test]
    fn expired_rules_go_and_the_rest_of_the_text_stays() {
        let mut filters = Filters::parse(RULES.as_bytes()).unwrap();
        filters.prepend(&Filters::parse(br#"name "a" date "2020-1-1" drop"#).unwrap());
        assert!(filters.prune("2029-01-01 00:00"));
        assert!(!filters.prune("2029-01-01 00:00"));
        assert_eq!(filters.text(), RULES);
        assert!(filters.prune("2030-01-01 00:00"));
        let lines: Vec<_> = RULES.split('\n').collect();
        assert_eq!(filters.text(), &[&lines[..3], &lines[5..]].concat().join("\n"));
    }

    #[test]
    fn mistakes_name_their_line() {
        let deep = "a 1 ".repeat(500);
        for (text, line) in [
            ("a 1 drop\nb 2", 2),
            ("a 1 {\ndrop\n", 3),
            ("\n\nip 10.0.0.1 drop", 3),
            (&deep, 1),
            ("a 1 drop\n/* open\nb 1 drop", 2),
            ("a 1 drop \"open\nb \"x\" drop", 1),
            ("\ndate \"01/02/2030\" drop", 2),
            ("a 1 drop \u{201c}curly\u{201d}", 1),
        ] {
            assert_eq!(Filters::parse(text.as_bytes()).unwrap_err().line, line, "{text}");
        }
        let error = Filters::parse("a\u{a0}1 drop".as_bytes()).unwrap_err();
        assert!(error.to_string().starts_with("expected plain spaces"));
    }
}
