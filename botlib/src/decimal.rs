//! Decimal fractions, rounded as ioquake3's bot library rounds them.

/// The number with these digits before and after the point. It is summed digit by digit in single
/// precision, so it often differs from `atof` in the last bits.
pub fn sum(whole: &[u8], fraction: &[u8]) -> f32 {
    let value = |digit: u8| f32::from(digit) - f32::from(b'0');
    let whole = (whole.iter())
        .fold(0.0, |sum, &digit| (f64::from(sum) * 10.0 + f64::from(value(digit))) as f32);
    let places = std::iter::successors(Some(10_u64), |place| place.checked_mul(10));
    (fraction.iter().zip(places))
        .fold(whole, |sum, (&digit, place)| sum + value(digit) / place as f32)
}
