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

mod syntax;

use std::cmp::Ordering;

use q3_base::number::atoi;
use q3_base::{BStr, BString, ByteSlice, Info, text};

/// A list of rules. The first `drop` that is reached wins.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Filters(Vec<Rule>);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Rule {
    Drop { reason: BString },
    If { condition: Condition, then: Filters },
}

#[derive(Clone, Debug, PartialEq, Eq)]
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
    /// The reason for refusing a client, if there is one.
    pub fn refusal(&self, facts: &Facts<'_>) -> Option<&BStr> {
        self.0.iter().find_map(|rule| match rule {
            Rule::Drop { reason } if reason.is_empty() => Some("Banned.".into()),
            Rule::Drop { reason } => Some(reason.as_bstr()),
            Rule::If { condition, then } => condition.holds(facts).then(|| then.refusal(facts))?,
        })
    }

    /// Whether some rule drops everyone.
    pub fn is_unconditional(&self) -> bool {
        self.0.iter().any(|rule| matches!(rule, Rule::Drop { .. }))
    }

    /// Puts `rules` before the present ones.
    pub fn prepend(&mut self, rules: Self) {
        self.0.splice(..0, rules.0);
    }

    /// Removes the rules that ended before `date`, and says whether there were any.
    pub fn prune(&mut self, date: &str) -> bool {
        let mut changed = false;
        self.0.retain_mut(|rule| {
            let Rule::If { condition, then } = rule else { return true };
            let ended = condition.key == "date"
                && condition.operator == Operator::Less
                && condition.value <= date;
            let pruned = ended || then.prune(date);
            changed |= pruned;
            !(ended || pruned && then.0.is_empty())
        });
        changed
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
    fn expired_rules_go_and_the_rest_survive_writing() {
        let mut filters = Filters::parse(RULES.as_bytes()).unwrap();
        filters.prepend(Filters::parse(br#"name "a" date "2020-01-01" drop"#).unwrap());
        assert!(filters.prune("2029-01-01 00:00"));
        assert!(!filters.prune("2029-01-01 00:00"));
        assert_eq!(Filters::parse(&filters.to_text()), Filters::parse(RULES.as_bytes()));
    }

    #[test]
    fn mistakes_name_their_line() {
        let deep = "a 1 ".repeat(500);
        for (text, line) in
            [("a 1 drop\nb 2", 2), ("a 1 {\ndrop\n", 3), ("\n\nip 10.0.0.1 drop", 3), (&deep, 1)]
        {
            assert_eq!(Filters::parse(text.as_bytes()).unwrap_err().line, line, "{text}");
        }
    }
}
