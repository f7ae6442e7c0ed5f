//! Banned networks, and exceptions within them.
//!
//! The file is ioquake3's: one `KIND ADDRESS BITS` a line, where kind 0 bans and 1 excepts.

use std::fmt;
use std::net::{IpAddr, SocketAddr};

use ipnet::IpNet;
use q3_base::number::atoi;
use q3_base::{BString, ByteSlice};

/// What a rule does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

/// The lines of the file. Each is written back as it was, so that no note or typo is ever lost.
#[derive(Debug, Default)]
pub struct Bans(Vec<(BString, Option<Rule>)>);

impl Bans {
    /// Reads a ban file. Also gives the numbers of the lines that it could not understand.
    pub fn parse(text: &[u8]) -> (Self, Vec<usize>) {
        let (mut lines, mut bad_lines) = (Vec::new(), Vec::new());
        for (line, number) in text.lines().map(<[u8]>::trim_ascii).zip(1..) {
            let rule = parse_rule(line);
            if rule.is_none() && !matches!(line, [] | [b'#', ..] | [b'/', b'/', ..]) {
                bad_lines.push(number);
            }
            // ioquake3 would misread the line after an empty one.
            lines.extend((!line.is_empty()).then(|| (line.into(), rule)));
        }
        (Self(lines), bad_lines)
    }

    /// The text of the file.
    pub fn to_text(&self) -> Vec<u8> {
        self.0.iter().flat_map(|(line, _)| [line.as_slice(), b"\n"].concat()).collect()
    }

    fn rules(&self) -> impl Iterator<Item = Rule> {
        self.0.iter().filter_map(|(_, rule)| *rule)
    }

    /// Whether `address` is kept out.
    pub fn refuses(&self, address: IpAddr) -> bool {
        let matches = |kind| self.networks(kind).any(|network| network.contains(&address));
        matches(Kind::Ban) && !matches(Kind::Exception)
    }

    /// The networks of one kind, in the order in which they are numbered.
    pub fn networks(&self, kind: Kind) -> impl Iterator<Item = IpNet> {
        self.rules().filter(move |rule| rule.kind == kind).map(|rule| rule.network)
    }

    /// Adds a rule, and drops those that it makes pointless.
    pub fn add(&mut self, new: Rule) -> Result<(), Conflict> {
        for old in self.rules() {
            if old.supersedes(new) {
                return Err(Conflict::Superseded { old, new });
            }
            if new.kind == Kind::Exception && old.kind == Kind::Ban && new.supersedes(old) {
                return Err(Conflict::LiftsBan { old, new });
            }
        }
        self.0.retain(|(_, old)| !old.is_some_and(|old| new.supersedes(old)));
        let line =
            format!("{} {} {}", new.kind as u8, new.network.addr(), new.network.prefix_len());
        self.0.push((line.into(), Some(new)));
        Ok(())
    }

    /// Removes and returns the networks of one kind that `select` picks.
    pub fn remove(&mut self, kind: Kind, select: impl Fn(IpNet) -> bool) -> Vec<IpNet> {
        let is_picked = |rule: Rule| rule.kind == kind && select(rule.network);
        let removed = self.0.extract_if(.., |(_, rule)| rule.is_some_and(is_picked));
        removed.filter_map(|(_, rule)| Some(rule?.network)).collect()
    }
}

fn parse_rule(line: &[u8]) -> Option<Rule> {
    let mut fields = line.split(u8::is_ascii_whitespace).filter(|field| !field.is_empty());
    let kind = match fields.next()? {
        b"0" => Kind::Ban,
        b"1" => Kind::Exception,
        _ => return None,
    };
    let (address, bits) = (fields.next()?, fields.next()?);
    let network = network(parse_address(address)?, atoi(bits));
    bits.iter().all(u8::is_ascii_digit).then_some(Rule { kind, network })
}

fn parse_address(text: &[u8]) -> Option<IpAddr> {
    let text = text.to_str().ok()?;
    let with_port = || text.parse::<SocketAddr>().map(|address| address.ip());
    text.trim_matches(['[', ']']).parse().or_else(|_| with_port()).ok()
}

/// Reads `ADDRESS` or `ADDRESS/BITS`.
pub fn parse_network(text: &[u8]) -> Option<IpNet> {
    let (address, bits) = text.split_once_str("/").unwrap_or((text, b""));
    Some(network(parse_address(address)?, atoi(bits)))
}

/// The network of `address`. A prefix length that is out of range means that address alone.
pub fn network(address: IpAddr, bits: i32) -> IpNet {
    let bits = u8::try_from(bits).ok().filter(|&bits| bits > 0);
    bits.and_then(|bits| IpNet::new(address, bits).ok()).unwrap_or(address.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_survives_a_round_trip_with_its_mistakes() {
        let (bans, bad) = Bans::parse(
            b"0 10.0.0.0 8 // why\r\n\n1  10.1.2.3\t32\n0 10.0.0 8\n# note\n0 2001:db8:: 32",
        );
        assert_eq!(bad, [4]);
        assert_eq!(
            bans.to_text().as_bstr(),
            "0 10.0.0.0 8 // why\n1  10.1.2.3\t32\n0 10.0.0 8\n# note\n0 2001:db8:: 32\n"
        );
        let refuses = |address: &str| bans.refuses(address.parse().unwrap());
        assert!(
            refuses("10.9.9.9")
                && refuses("2001:db8::5")
                && !refuses("10.1.2.3")
                && !refuses("11.0.0.1")
        );
    }

    #[test]
    fn a_wider_rule_replaces_or_blocks_a_narrower_one() {
        let rule =
            |kind, text: &str| Rule { kind, network: parse_network(text.as_bytes()).unwrap() };
        let mut bans = Bans::default();
        bans.add(rule(Kind::Ban, "10.1.1.1")).unwrap();
        bans.add(rule(Kind::Ban, "10.0.0.0/8")).unwrap();
        assert_eq!(bans.networks(Kind::Ban).count(), 1);
        let refusal = bans.add(rule(Kind::Ban, "10.2.0.0/16")).unwrap_err();
        assert_eq!(refusal.to_string(), "Ban 10.0.0.0/8 supersedes ban 10.2.0.0/16");
        assert!(matches!(
            bans.add(rule(Kind::Exception, "10.0.0.0/7")),
            Err(Conflict::LiftsBan { .. })
        ));
    }
}
