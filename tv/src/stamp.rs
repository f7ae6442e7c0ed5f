//! A time within a match, as people write it.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

/// Shown as `12:05` or `1:02:03`. It is read from those, or from seconds such as `90` or `90.5`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp(pub Duration);

/// Some text is not a [`Stamp`].
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("write a time as seconds, such as 90, or as 1:30 or 1:02:03")]
pub struct BadStamp;

impl fmt::Display for Stamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let total = self.0.as_secs();
        match (total / 3600, total / 60 % 60, total % 60) {
            (0, minutes, seconds) => f.pad(&format!("{minutes}:{seconds:02}")),
            (hours, minutes, seconds) => f.pad(&format!("{hours}:{minutes:02}:{seconds:02}")),
        }
    }
}

impl FromStr for Stamp {
    type Err = BadStamp;

    fn from_str(text: &str) -> Result<Self, BadStamp> {
        let parts: Vec<_> = text.trim().split(':').collect();
        let mut seconds = 0.0;
        for (index, part) in parts.iter().enumerate() {
            let is_last = index + 1 == parts.len();
            let is_plain = part.bytes().all(|it| it.is_ascii_digit() || is_last && it == b'.');
            let value = part.parse::<f64>().ok().filter(|&it| index == 0 || it < 60.0);
            seconds = seconds * 60.0 + value.filter(|_| is_plain && index < 3).ok_or(BadStamp)?;
        }
        Ok(Self(Duration::from_millis((seconds * 1000.0).round() as u64)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_read_as_people_write_them() {
        for (text, millis) in
            [("90", 90_000), ("0.05", 50), ("90:01.5", 5_401_500), ("1:02:03", 3_723_000)]
        {
            assert_eq!(text.parse(), Ok(Stamp(Duration::from_millis(millis))));
        }
        for text in ["", "-1", "1:60", "1.5:00", "1:", "1e9", "inf", "1:1:1:1", "soon"] {
            assert_eq!(text.parse::<Stamp>(), Err(BadStamp), "{text}");
        }
        assert_eq!(Stamp(Duration::from_secs(3723)).to_string(), "1:02:03");
    }
}
