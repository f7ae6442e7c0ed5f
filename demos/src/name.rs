//! The names of demo files: `20300101-203000_q3dm17_03_Sarge.dm_68`.
//!
//! They sort by time, need no quotes in a shell or a client's console, and fit a client's 63 bytes.

use chrono::NaiveDateTime;
use q3_abi::ClientNum;
use q3_base::text::{matches, plain};

const MAX_MAP_LEN: usize = 20;
const MAX_PLAYER_LEN: usize = 16;

/// The name for a demo that starts at `date`. The slot tells apart players of the same name.
pub fn file_name(
    date: NaiveDateTime,
    map: &[u8],
    slot: ClientNum,
    player: &[u8],
    protocol: i32,
) -> String {
    format!(
        "{}_{:02}_{}.{}",
        name_start(date, map),
        slot.index(),
        safe(player, MAX_PLAYER_LEN, "player"),
        q3_net::demo::extension(protocol),
    )
}

/// The date, the time and the map, with which the name of every recording starts.
pub fn name_start(date: NaiveDateTime, map: &[u8]) -> String {
    format!("{}_{}", date.format("%Y%m%d-%H%M%S"), safe(map, MAX_MAP_LEN, "map"))
}

/// Whether the server could have given a demo this file name.
pub fn is_demo_name(name: &[u8]) -> bool {
    let protocol_len = name.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    let pattern = "########-######_*_##_*.dm_".replace('#', "[0-9]");
    protocol_len > 0 && matches(pattern.as_bytes(), &name[..name.len() - protocol_len])
}

/// The letters, digits and underscores of `text`, with a dash for each run of anything else.
fn safe(text: &[u8], limit: usize, if_empty: &str) -> String {
    let text = plain(text).to_string();
    let words = text.split(|it: char| !it.is_ascii_alphanumeric() && it != '_');
    let mut safe = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    safe.truncate(limit);
    if safe.is_empty() { if_empty.into() } else { safe }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn name(map: &[u8], player: &[u8]) -> String {
        let date = "2030-12-05T07:00:00".parse().unwrap();
        file_name(date, map, ClientNum::new(3).unwrap(), player, 68)
    }

    #[test]
    fn any_player_gets_a_plain_short_name() {
        assert_eq!(name(b"a/b", b"^1../..\\^7x y;.pk3"), "20301205-070000_a-b_03_x-y-pk3.dm_68");
        assert_eq!(name(b"oa_dm1", b"^1\xff\x07.."), "20301205-070000_oa_dm1_03_player.dm_68");
        assert_eq!(name(&[b'm'; 64], &[b'p'; 31]).len(), 62);
    }

    #[test]
    fn only_such_names_are_recognised() {
        let own = name(b"q3dm17", b"Sarge");
        assert!(is_demo_name(own.as_bytes()));
        for other in ["final.dm_68".into(), format!("{own}.bak"), format!("keep-{own}")] {
            assert!(!is_demo_name(other.as_bytes()), "{other}");
        }
    }
}
