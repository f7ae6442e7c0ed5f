//! Numbers as C reads them: leading blanks are skipped, trailing junk is ignored, and text that
//! holds no number is zero.

/// C's `atoi` with a 32-bit `int` and a 64-bit `long`: the value saturates at 64 bits, then is cut.
pub fn atoi(text: &[u8]) -> i32 {
    let (negative, rest) = sign(skip_blanks(text));
    let value = digits(rest, 10).iter().fold(0_i64, |value, digit| {
        let digit = i64::from(digit - b'0');
        value.saturating_mul(10).saturating_add(if negative { -digit } else { digit })
    });
    value as i32
}

/// C's `atof`: decimal or hexadecimal, `inf` or `nan`.
pub fn atof(text: &[u8]) -> f64 {
    let (negative, rest) = sign(skip_blanks(text));
    let magnitude = match rest {
        [b'0', b'x' | b'X', hex @ ..] => hexadecimal(hex),
        _ if crate::text::starts_with_folded(rest, b"inf") => f64::INFINITY,
        _ if crate::text::starts_with_folded(rest, b"nan") => f64::NAN,
        _ => decimal(rest),
    };
    if negative { -magnitude } else { magnitude }
}

fn decimal(text: &[u8]) -> f64 {
    let (_, _, rest) = mantissa(text, 10);
    let length = text.len() - rest.len() + exponent(rest, b'e').len();
    str::from_utf8(&text[..length]).ok().and_then(|number| number.parse().ok()).unwrap_or(0.0)
}

fn hexadecimal(text: &[u8]) -> f64 {
    let (whole, fraction, rest) = mantissa(text, 16);
    let value = (whole.iter().chain(fraction))
        .filter_map(|&digit| char::from(digit).to_digit(16))
        .fold(0.0, |value, digit| value * 16.0 + f64::from(digit));
    let power = exponent(rest, b'p').get(1..).map_or(0, atoi);
    if value == 0.0 { 0.0 } else { value * (f64::from(power) - 4.0 * fraction.len() as f64).exp2() }
}

/// The digits before the point, those after it, and what follows.
fn mantissa(text: &[u8], radix: u32) -> (&[u8], &[u8], &[u8]) {
    let whole = digits(text, radix);
    match &text[whole.len()..] {
        [b'.', rest @ ..] => {
            let fraction = digits(rest, radix);
            (whole, fraction, &rest[fraction.len()..])
        }
        rest => (whole, &[], rest),
    }
}

/// A leading exponent with its marker, or nothing if it has no digits.
fn exponent(text: &[u8], marker: u8) -> &[u8] {
    let Some((first, rest)) = text.split_first() else { return &[] };
    let (_, unsigned) = sign(rest);
    let count = digits(unsigned, 10).len();
    if first.to_ascii_lowercase() != marker || count == 0 {
        return &[];
    }
    &text[..text.len() - unsigned.len() + count]
}

fn digits(text: &[u8], radix: u32) -> &[u8] {
    &text[..text.iter().take_while(|&&byte| char::from(byte).is_digit(radix)).count()]
}

fn sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [b'-', rest @ ..] => (true, rest),
        [b'+', rest @ ..] => (false, rest),
        _ => (false, text),
    }
}

fn skip_blanks(text: &[u8]) -> &[u8] {
    &text[text.iter().take_while(|byte| matches!(byte, b' ' | b'\t'..=b'\r')).count()..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers() {
        for (text, value) in [
            ("", 0),
            (" 7 up", 7),
            ("+4", 4),
            ("-1.9", -1),
            ("0x10", 0),
            ("010", 10),
            ("4294967297", 1),
            ("99999999999999999999", -1),
            ("-99999999999999999999", 0),
        ] {
            assert_eq!(atoi(text.as_bytes()), value, "{text}");
        }
    }

    #[test]
    fn floats() {
        for (text, value) in [
            ("", 0.0),
            (".", 0.0),
            (".5", 0.5),
            ("5.", 5.0),
            ("-1e3x", -1000.0),
            ("1e", 1.0),
            ("1e+", 1.0),
            ("0x10", 16.0),
            ("0x1.8p1", 3.0),
            ("0xz", 0.0),
            ("Inf", f64::INFINITY),
        ] {
            assert_eq!(atof(text.as_bytes()), value, "{text}");
        }
        assert!(atof(b"nan").is_nan());
    }
}
