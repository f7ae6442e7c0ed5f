//! Banned networks, and exceptions within them.
//!
//! The file is ioquake3's: one `KIND ADDRESS BITS` a line, where kind 0 bans and 1 excepts. A
//! [`Note`] can follow, which ioquake3 does not look at.

use std::collections::HashSet;
use std::fmt;
use std::net::IpAddr;

use chrono::{DateTime, Utc};
use ipnet::IpNet;
use q3_base::{BString, ByteSlice};
use q3_server::address::{network, parse_address};

use crate::note::Note;
use crate::store::{List, Mistake};

const NOT_A_BAN: &str = "not a ban, which is written as 0 ADDRESS BITS; the line is ignored";

/// What a rule does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// Keeps a network out.
    Ban,
    /// Lets a network in, whatever the bans say.
    Exception,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match (self, f.alternate()) {
            (Self::Ban, false) => "ban",
            (Self::Ban, true) => "Ban",
            (Self::Exception, false) => "exception",
            (Self::Exception, true) => "Exception",
        })
    }
}

/// One line of the list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Rule {
    /// What it does.
    pub kind: Kind,
    /// Whom it applies to.
    pub network: IpNet,
}

impl Rule {
    /// Whether `other` would change nothing while this rule stands.
    fn supersedes(self, other: Self) -> bool {
        self.network.contains(&other.network)
            && (self.kind == Kind::Exception || other.kind == Kind::Ban)
    }
}

/// Why a rule was not added.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Conflict {
    /// A wider rule already decides the matter.
    #[error("{:#} {} supersedes {} {}", .old.kind, .old.network, .new.kind, .new.network)]
    Superseded { old: Rule, new: Rule },
    /// The exception would silently lift a ban.
    #[error("Exception {} supersedes already existing ban {}", .new.network, .old.network)]
    LiftsBan { old: Rule, new: Rule },
}

/// A change to the list.
#[derive(Clone, Debug)]
pub enum Edit {
    /// Adds a rule, and drops those that it makes pointless.
    Add(Rule),
    /// Bans a network with a note, in place of any ban of just that network.
    Ban(IpNet, Note),
    /// Removes these rules.
    Remove(HashSet<Rule>),
    /// Removes the bans that have ended by this time.
    Prune(DateTime<Utc>),
}

/// The lines of the file. Each is written back as it was, so that no note or typo is ever lost.
#[derive(Debug, Default)]
pub struct Addresses {
    lines: Vec<Line>,
    /// When the next timed ban ends.
    next_end: Option<DateTime<Utc>>,
}

#[derive(Debug)]
struct Line {
    text: BString,
    rule: Option<Rule>,
    note: Option<Box<Note>>,
}

impl Line {
    fn new(rule: Rule, note: Option<&Note>) -> Self {
        let (address, bits) = (rule.network.addr(), rule.network.prefix_len());
        let comment = note.map(|note| format!(" // {note}")).unwrap_or_default();
        let text = format!("{} {address} {bits}{comment}", rule.kind as u8).into();
        Self { text, rule: Some(rule), note: note.cloned().map(Box::new) }
    }

    fn end(&self) -> Option<DateTime<Utc>> {
        self.note.as_ref()?.until
    }
}

impl List for Addresses {
    type Edit = Edit;

    fn parse(text: &[u8]) -> (Self, Vec<Mistake>) {
        let (mut lines, mut mistakes) = (Vec::new(), Vec::new());
        for (line, number) in text.lines().map(<[u8]>::trim_ascii).zip(1..) {
            let content = line.split_str("//").flat_map(|it| it.split_str("#")).next();
            let content = content.unwrap_or_default().replace("\u{a0}", " ");
            let rule = parse_rule(&content);
            match rule {
                None if content.trim_ascii().is_empty() => {}
                None => mistakes.push((number, NOT_A_BAN.into())),
                Some(rule) if matches_nobody(rule.network) => {
                    mistakes.push((number, format!("{} can match nobody", rule.network)));
                }
                Some(_) => {}
            }
            let note = Note::in_line(line).filter(|_| rule.is_some()).and_then(|note| {
                let problem =
                    |cause| format!("the note cannot be read ({cause}); the ban has no end");
                note.map_err(|cause| mistakes.push((number, problem(cause)))).ok().map(Box::new)
            });
            // ioquake3 would misread the line after an empty one.
            lines.extend((!line.is_empty()).then(|| Line { text: line.into(), rule, note }));
        }
        (Self { next_end: lines.iter().filter_map(Line::end).min(), lines }, mistakes)
    }

    fn to_text(&self) -> Vec<u8> {
        self.lines.iter().flat_map(|line| [line.text.as_slice(), b"\n"].concat()).collect()
    }

    fn apply(&mut self, edit: &Edit) {
        match edit {
            Edit::Add(new) if self.conflict(*new).is_none() => {
                self.remove(|old| new.supersedes(old));
                self.lines.push(Line::new(*new, None));
            }
            Edit::Add(_) => {}
            Edit::Ban(network, note) => {
                let new = Rule { kind: Kind::Ban, network: *network };
                self.remove(|old| old == new);
                self.lines.push(Line::new(new, Some(note)));
            }
            Edit::Remove(rules) => self.remove(|old| rules.contains(&old)),
            Edit::Prune(now) => self.lines.retain(|line| line.end().is_none_or(|end| end > *now)),
        }
        self.next_end = self.lines.iter().filter_map(Line::end).min();
    }
}

impl Addresses {
    fn remove(&mut self, is_meant: impl Fn(Rule) -> bool) {
        self.lines.retain(|line| !line.rule.is_some_and(&is_meant));
    }

    /// The rules, in the order of the file.
    pub fn rules(&self) -> impl Iterator<Item = Rule> {
        self.lines.iter().filter_map(|line| line.rule)
    }

    /// The same, with their notes.
    pub fn noted(&self) -> impl Iterator<Item = (Rule, Option<&Note>)> {
        self.lines.iter().filter_map(|line| Some((line.rule?, line.note.as_deref())))
    }

    /// When the next timed ban ends.
    pub fn next_end(&self) -> Option<DateTime<Utc>> {
        self.next_end
    }

    /// If `address` is kept out, the note of the ban that lasts longest.
    pub fn refusal(&self, address: IpAddr) -> Option<Option<&Note>> {
        let of_kind = |kind| {
            self.noted().filter(move |(it, _)| it.kind == kind && it.network.contains(&address))
        };
        let end =
            |note: &Option<&Note>| note.and_then(|it| it.until).unwrap_or(DateTime::<Utc>::MAX_UTC);
        let longest = of_kind(Kind::Ban).map(|(_, note)| note).max_by_key(end)?;
        of_kind(Kind::Exception).next().is_none().then_some(longest)
    }

    /// The networks of one kind, in the order in which they are numbered.
    pub fn networks(&self, kind: Kind) -> impl Iterator<Item = IpNet> {
        self.rules().filter(move |rule| rule.kind == kind).map(|rule| rule.network)
    }

    /// Why a rule cannot be added, if it cannot. A ban that will end does not stand in for it.
    pub fn conflict(&self, new: Rule) -> Option<Conflict> {
        let lasting = self.lines.iter().filter(|it| new.kind != Kind::Ban || it.end().is_none());
        lasting.filter_map(|line| line.rule).find_map(|old| match (old.kind, new.kind) {
            _ if old.supersedes(new) => Some(Conflict::Superseded { old, new }),
            (Kind::Ban, Kind::Exception) if new.supersedes(old) => {
                Some(Conflict::LiftsBan { old, new })
            }
            _ => None,
        })
    }
}

/// Whether `network` is only the address that stands for none, which no packet comes from.
pub fn matches_nobody(network: IpNet) -> bool {
    network.addr().is_unspecified() && network.prefix_len() == network.max_prefix_len()
}

fn parse_rule(line: &[u8]) -> Option<Rule> {
    let mut fields = line.split(u8::is_ascii_whitespace).filter(|field| !field.is_empty());
    let kind = match fields.next()? {
        b"0" => Kind::Ban,
        b"1" => Kind::Exception,
        _ => return None,
    };
    let address = parse_address(fields.next()?)?;
    let bits: u32 = fields.next()?.to_str().ok()?.parse().ok()?;
    // To ioquake3, a length that is out of range means the address alone.
    let in_range = u8::try_from(bits).ok().and_then(|bits| network(address, bits));
    let network = in_range.filter(|it| it.prefix_len() > 0);
    Some(Rule { kind, network: network.unwrap_or(address.to_canonical().into()) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_survives_a_round_trip_with_its_mistakes() {
        let (bans, bad) = Addresses::parse(
            b"0 10.0.0.0 8 // why\r\n\n1  10.1.2.3\t32\n0 10.0.0 8\n# note\n0 2001:db8:: 32",
        );
        assert_eq!(bad, [(4, NOT_A_BAN.into())]);
        assert_eq!(
            bans.to_text().as_bstr(),
            "0 10.0.0.0 8 // why\n1  10.1.2.3\t32\n0 10.0.0 8\n# note\n0 2001:db8:: 32\n"
        );
        let refuses = |address: &str| bans.refusal(address.parse().unwrap()).is_some();
        assert!(
            refuses("10.9.9.9")
                && refuses("2001:db8::5")
                && !refuses("10.1.2.3")
                && !refuses("11.0.0.1")
        );
    }

    #[test]
    fn a_wider_rule_replaces_or_blocks_a_narrower_one() {
        let rule = |kind, text: &str| Rule { kind, network: text.parse().unwrap() };
        let mut bans = Addresses::default();
        bans.apply(&Edit::Add(rule(Kind::Ban, "10.1.1.1/32")));
        bans.apply(&Edit::Add(rule(Kind::Ban, "10.0.0.0/8")));
        assert_eq!(bans.networks(Kind::Ban).count(), 1);
        let refusal = bans.conflict(rule(Kind::Ban, "10.2.0.0/16")).unwrap();
        assert_eq!(refusal.to_string(), "Ban 10.0.0.0/8 supersedes ban 10.2.0.0/16");
        let lifting = bans.conflict(rule(Kind::Exception, "10.0.0.0/7"));
        assert!(matches!(lifting, Some(Conflict::LiftsBan { .. })));
    }
}
