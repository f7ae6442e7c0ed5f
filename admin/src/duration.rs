//! Lengths of time as operators write them: `30s`, `10m`, `2h`, `7d`, `4w` or `1h30m`.

use std::time::Duration;

use crate::{Cause, Refusal};

const UNITS: [(char, u64); 5] = [('w', 604_800), ('d', 86_400), ('h', 3600), ('m', 60), ('s', 1)];
const LONGEST: Duration = Duration::from_hours(24 * 36_500);

/// Whether `word` was meant as a length of time, even if it is not a right one.
pub fn is_meant(word: &str) -> bool {
    word.trim_start_matches(['+', '-', '.']).starts_with(|first: char| first.is_ascii_digit())
}

/// Reads a length of time, of one second or more.
pub fn parse(word: &str) -> Result<Duration, Refusal> {
    let part = |part: &str| {
        // A capital M could mean months.
        let unit = part.chars().next_back().filter(|unit| *unit != 'M')?.to_ascii_lowercase();
        let (_, seconds) = UNITS.iter().find(|(name, _)| *name == unit)?;
        let count: u32 = part[..part.len() - 1].parse().ok()?;
        Some(u64::from(count) * seconds)
    };
    let parts = word.split_inclusive(|it: char| it.is_ascii_alphabetic()).map(part);
    let seconds = { parts }.try_fold(0u64, |sum, part| Some(sum.saturating_add(part?)));
    let problem = match seconds.map(Duration::from_secs) {
        Some(Duration::ZERO) => "is too short: the least is 1s",
        Some(length) if length > LONGEST => "is too long: the most is 36500d",
        Some(length) => return Ok(length),
        None if word.bytes().all(|byte| byte.is_ascii_digit()) => {
            "has no unit: write a duration as 30s, 10m, 2h or 7d"
        }
        None => "is not a duration: write one as 30s, 10m, 2h, 7d or 1h30m",
    };
    Err(Cause::Invalid.because(format_args!("\"{word}\" {problem}.")))
}

/// The same written out, rounded up to a second.
pub fn show(length: Duration) -> String {
    let mut rest = length.as_millis().div_ceil(1000).max(1) as u64;
    let parts = UNITS[1..].iter().filter_map(|(name, seconds)| {
        let count = rest / seconds;
        rest %= seconds;
        (count > 0).then(|| format!("{count}{name}"))
    });
    parts.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_mean_what_they_say() {
        let cases = [("1s", 1), ("10m", 600), ("2h", 7200), ("7d", 604_800), ("1h30m", 5400)];
        for (word, seconds) in cases {
            assert_eq!(parse(word), Ok(Duration::from_secs(seconds)));
            assert_eq!(show(Duration::from_secs(seconds)), word);
        }
    }

    #[test]
    fn what_could_be_misread_is_refused() {
        for word in ["10", "0s", "-5m", "1.5h", "10min", "6M", "1h30", "1y", "5é", "99999999999d"]
        {
            assert!(is_meant(word) && parse(word).is_err(), "{word}");
        }
    }
}
