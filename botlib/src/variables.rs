//! The library's settings: named texts that the game sets before set-up and before each map.
//!
//! They are not cvars. The game copies the cvars that matter into them, and shutdown forgets them.

use q3_base::{BStr, BString, ByteSlice};
use rustc_hash::FxHashMap;

/// A mod sets about thirty. The limit keeps one that invents names from filling memory.
const MAX_VARIABLES: usize = 4096;

/// Settings by name, in any case.
#[derive(Clone, Debug, Default)]
pub struct Variables(FxHashMap<Vec<u8>, BString>);

impl Variables {
    /// Sets a variable. Past a limit, new names are refused with a warning.
    pub fn set(&mut self, name: &[u8], value: &[u8]) {
        let name = name.to_ascii_lowercase();
        if self.0.len() < MAX_VARIABLES || self.0.contains_key(&name) {
            self.0.insert(name, value.into());
        } else {
            tracing::warn!("the game set more than {MAX_VARIABLES} bot library variables");
        }
    }

    /// A variable's text, if it was set.
    pub fn text(&self, name: impl AsRef<[u8]>) -> Option<&BStr> {
        let name = name.as_ref();
        let value = if name.iter().any(u8::is_ascii_uppercase) {
            self.0.get(&name.to_ascii_lowercase())
        } else {
            self.0.get(name)
        };
        value.map(|value| value.as_bstr())
    }

    /// A variable's text, or `default` if it was never set.
    pub fn text_or<'a>(&'a self, name: impl AsRef<[u8]>, default: &'a str) -> &'a [u8] {
        self.text(name).map_or(default.as_bytes(), |text| text)
    }

    /// A variable as a number, or `default` if it was never set.
    ///
    /// Only digits with at most one point make a number. All else is zero, even `-1`.
    pub fn value(&self, name: &str, default: f32) -> f32 {
        self.text(name).map_or(default, |text| unsigned_decimal(text))
    }
}

fn unsigned_decimal(text: &[u8]) -> f32 {
    let (whole, fraction) = text.split_once_str(".").unwrap_or((text, &[]));
    let is_number = whole.iter().chain(fraction).all(u8::is_ascii_digit);
    if is_number { crate::decimal::sum(whole, fraction) } else { 0.0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_decimals_are_numbers() {
        let mut variables = Variables::default();
        for (text, value) in [("800", 800.0), ("2.5", 2.5), ("-1", 0.0), ("1.2.3", 0.0), ("", 0.0)]
        {
            variables.set(b"Gravity", text.as_bytes());
            assert_eq!(variables.value("GRAVITY", 7.0), value, "{text}");
        }
        assert_eq!(variables.value("unset", 7.0), 7.0);
    }
}
