//! Reading the line that the game prints for a death.
//!
//! It is `Kill: 3 5 10: Sarge killed Doom by MOD_RAILGUN`. Names can hold anything, so only the
//! numbers at its start and the word at its end are read, and only from the start of a print.
//! Games also print lines that start with a player's name, and [`is_players_text`] tells those apart.

use q3_base::ByteSlice;
use q3_base::text::{cut, plain};

const MAX_WEAPON_LEN: usize = 48;
/// Games cut long chat, so only its start is looked for.
const CHAT_COMPARED: usize = 8;

/// A death.
#[derive(Debug, PartialEq, Eq)]
pub struct Kill {
    /// An entity's number, which for a player is its slot.
    pub killer: usize,
    pub victim: usize,
    pub weapon: String,
}

impl Kill {
    pub fn parse(printed: &[u8]) -> Option<Self> {
        // Some mods print the log's time stamp too.
        let start = printed.find_not_byteset(b" 0123456789:.")?;
        let line = printed[start..].strip_prefix(b"Kill: ")?.lines().next()?;
        let (numbers, story) = line.split_once_str(":")?;
        let mut numbers = numbers.to_str().ok()?.split(' ').map(str::parse::<usize>);
        let (killer, victim, means) =
            (numbers.next()?.ok()?, numbers.next()?.ok()?, numbers.next()?.ok()?);
        let (names, ending) = story.rsplit_once_str(" by ")?;
        let word = ending.split_str(" ").next().and_then(|word| word.to_str().ok());
        let is_name = |word: &&str| {
            (1..=MAX_WEAPON_LEN).contains(&word.len())
                && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        };
        let weapon = word.filter(is_name).map_or_else(|| format!("MOD_{means}"), String::from);
        names.contains_str(" killed ").then_some(Self { killer, victim, weapon })
    }
}

/// Whether a line that reads as a kill was made of the `name` of a player, who has just `said` this
/// if anything. Games tidy names in their own ways, so only letters and digits are compared.
pub fn is_players_text(printed: &[u8], name: &str, said: Option<&[u8]>) -> bool {
    let bare = |text: &[u8]| -> Vec<u8> {
        plain(text).iter().copied().filter(u8::is_ascii_alphanumeric).collect()
    };
    let is_chat =
        said.is_some_and(|text| bare(printed).contains_str(cut(&bare(text), CHAT_COMPARED)));
    // A short name such as Kill also starts every true line, but cannot make one by itself.
    (is_chat || name.contains("killed")) && bare(printed).starts_with(&bare(name.as_bytes()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_cannot_change_who_killed_whom() {
        let kill = Kill::parse(b"Kill: 3 5 10: Kill: 1 2 3: a killed b by MOD_X by MOD_RAILGUN\n");
        assert_eq!(kill, Some(Kill { killer: 3, victim: 5, weapon: "MOD_RAILGUN".into() }));
        assert_eq!(Kill::parse(b"say: x: Kill: 1 2 3: a killed b by MOD_X\n"), None);
        assert_eq!(Kill::parse(b"say: x\nKill: 1 2 3: a killed b by MOD_X\n"), None);
    }

    #[test]
    fn a_line_made_of_a_name_and_chat_is_told_from_a_true_one() {
        let line = b"Kill: 1 2 7: a killed b by MOD_X\n";
        assert!(is_players_text(line, "Kill", Some(b"1 2 7: a killed b by MOD_X")));
        assert!(is_players_text(line, " Kill: 1 2 7: a killed b by ", None));
        assert!(
            !is_players_text(line, "Kill", None) && !is_players_text(line, "Kill", Some(b"hello"))
        );
        assert!(!is_players_text(line, "a", Some(b"a killed b")));
    }

    #[test]
    fn a_weapon_without_a_name_keeps_its_number() {
        let kill = Kill::parse(b"  1:07 Kill: 1022 0 40: <world> killed a by <bad obituary>\n");
        assert_eq!(kill, Some(Kill { killer: 1022, victim: 0, weapon: "MOD_40".into() }));
    }
}
