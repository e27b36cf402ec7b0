//! Exact arithmetic on numbers in their source form, with no rounding to floating point.
//!
//! Most numbers are short, and are compared as integer counts of billionths. The others are
//! compared digit by digit as a [`Decimal`]. An exponent is never expanded in full, so
//! `1e999999999` costs about as much as any other number of its length.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};

use num_bigint::BigUint;

/// The number of decimal digits that always fit in an `i64`, and so also in a `u64`.
const WORD_DIGITS: usize = 18;
/// Exponents saturate at this value, which is far larger than any number of digits.
const MAX_EXPONENT: i128 = 10_i128.pow(36);

/// A number as `0.digits` times ten to the power of `point`. The digits neither start nor end with
/// a zero, so equal numbers have equal parts.
#[derive(Clone, Copy, Debug)]
pub struct Decimal<'a> {
    is_negative: bool,
    /// The digits before the written point, and those after it.
    digits: (&'a [u8], &'a [u8]),
    point: i128,
}

impl<'a> Decimal<'a> {
    /// `written` must be a JSON number.
    pub fn parse(written: &'a str) -> Self {
        let (is_negative, unsigned) = without_sign(written.as_bytes());
        let split = |bytes: &'a [u8], mark: u8| {
            let at = bytes.iter().position(|byte| byte | 0x20 == mark);
            at.map_or((bytes, &[][..]), |at| (&bytes[..at], &bytes[at + 1..]))
        };
        let (mantissa, exponent) = split(unsigned, b'e');
        let (mut whole, mut fraction) = split(mantissa, b'.');
        let (shrinks, exponent) = without_sign(exponent);
        let exponent = exponent
            .iter()
            .fold(0, |sum: i128, digit| (sum * 10 + i128::from(digit & 15)).min(MAX_EXPONENT));
        let mut point = if shrinks { -exponent } else { exponent };
        if whole == b"0" {
            let zeros = fraction.iter().take_while(|&&digit| digit == b'0').count();
            (whole, fraction) = (&[], &fraction[zeros..]);
            point -= zeros as i128;
        }
        point += whole.len() as i128;
        let trimmed = |digits: &'a [u8]| {
            &digits[..digits.iter().rposition(|&digit| digit != b'0').map_or(0, |at| at + 1)]
        };
        fraction = trimmed(fraction);
        if fraction.is_empty() {
            whole = trimmed(whole);
        }
        if whole.is_empty() && fraction.is_empty() {
            return Decimal { is_negative: false, digits: (whole, fraction), point: 0 };
        }
        Decimal { is_negative, digits: (whole, fraction), point }
    }

    fn digits(&self) -> impl Iterator<Item = u8> + use<'a> {
        self.digits.0.iter().chain(self.digits.1).map(|digit| digit & 15)
    }

    fn len(&self) -> usize {
        self.digits.0.len() + self.digits.1.len()
    }

    /// The power of ten of the last significant digit.
    fn scale(&self) -> i128 {
        self.point - self.len() as i128
    }

    fn sign(&self) -> i8 {
        if self.is_negative { -1 } else { i8::from(self.len() > 0) }
    }

    pub fn is_integer(&self) -> bool {
        self.scale() >= 0
    }

    /// Converts a non-negative integer to a count, saturating at `usize::MAX`.
    pub fn to_count(self) -> Option<usize> {
        let zeros = std::iter::repeat_n(0, self.scale().clamp(0, 20) as usize);
        let add = |sum: usize, digit: u8| sum.saturating_mul(10).saturating_add(digit.into());
        (self.is_integer() && !self.is_negative).then(|| self.digits().chain(zeros).fold(0, add))
    }

    fn compare(&self, other: &Decimal<'_>) -> Ordering {
        self.sign().cmp(&other.sign()).then_with(|| {
            let size = self.point.cmp(&other.point).then_with(|| self.digits().cmp(other.digits()));
            if self.is_negative { size.reverse() } else { size }
        })
    }
}

impl Hash for Decimal<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.is_negative, self.point, self.len()).hash(state);
        in_words(self.digits(), |word, _| state.write_u64(word));
    }
}

fn without_sign(bytes: &[u8]) -> (bool, &[u8]) {
    match bytes {
        [sign @ (b'-' | b'+'), rest @ ..] => (*sign == b'-', rest),
        _ => (false, bytes),
    }
}

/// Groups digits into words of up to `WORD_DIGITS` digits. Calls `take` with each word, and with
/// ten to the power of its length, which is the factor that shifts the earlier digits past it.
fn in_words(digits: impl Iterator<Item = u8>, mut take: impl FnMut(u64, u64)) {
    let (mut word, mut shift) = (0, 1);
    for digit in digits {
        (word, shift) = (word * 10 + u64::from(digit), shift * 10);
        if shift == 10_u64.pow(WORD_DIGITS as u32) {
            take(word, shift);
            (word, shift) = (0, 1);
        }
    }
    take(word, shift);
}

/// Whether a number is written with neither a point nor an exponent.
#[inline]
pub fn is_plain(written: &str) -> bool {
    written.bytes().all(|byte| byte != b'.' && byte <= b'9')
}

/// Converts a number to billionths, if it is short, has no exponent and has at most nine decimals.
/// Most numbers qualify, and can then be compared as integers.
#[inline]
pub fn billionths(written: &str) -> Option<i128> {
    let (is_negative, digits) = without_sign(written.as_bytes());
    if digits.len() > WORD_DIGITS {
        return None;
    }
    let (mut sum, mut decimals) = (0_i64, 0);
    for (at, &byte) in digits.iter().enumerate() {
        match byte {
            b'0'..=b'9' => sum = sum * 10 + i64::from(byte & 15),
            b'.' => decimals = digits.len() - at - 1,
            _ => return None,
        }
    }
    const SHIFTS: [i64; 10] =
        [1_000_000_000, 100_000_000, 10_000_000, 1_000_000, 100_000, 10_000, 1000, 100, 10, 1];
    Some(i128::from(if is_negative { -sum } else { sum }) * i128::from(*SHIFTS.get(decimals)?))
}

/// A number in a schema.
pub struct Number {
    pub written: Box<str>,
    billionths: Option<i128>,
}

impl Number {
    pub fn new(written: &str) -> Self {
        Number { written: written.into(), billionths: billionths(written) }
    }

    pub fn is_positive(&self) -> bool {
        Decimal::parse(&self.written).sign() > 0
    }

    /// Compares `written` with this number. `short` must be the result of [`billionths`] for it.
    #[inline]
    pub fn order_of(&self, written: &str, short: Option<i128>) -> Ordering {
        match (short, self.billionths) {
            (Some(value), Some(own)) => value.cmp(&own),
            _ => Decimal::parse(written).compare(&Decimal::parse(&self.written)),
        }
    }

    /// An upper bound on the steps that [`Number::divides`] takes for `written`.
    pub fn division_cost(&self, written: &str) -> usize {
        let words = |digits: usize| digits / WORD_DIGITS + 1;
        words(written.len() + 5 * self.written.len()).saturating_mul(words(self.written.len()))
    }

    /// Whether `written` is a multiple of this number, which is positive.
    pub fn divides(&self, written: &str, short: Option<i128>) -> bool {
        if let (Some(value), Some(own)) = (short, self.billionths) {
            return value % own == 0;
        }
        let (value, divisor) = (Decimal::parse(written), Decimal::parse(&self.written));
        let shift = value.scale() - divisor.scale();
        if value.sign() == 0 || shift < 0 {
            return value.sign() == 0;
        }
        // Each appended zero adds only a factor of 2 and a factor of 5. The divisor has fewer than
        // four of either for each of its digits, so further zeros cannot change the answer.
        let zeros = std::iter::repeat_n(0, shift.min(4 * divisor.len() as i128) as usize);
        let (mut modulus, mut rest) = (BigUint::ZERO, BigUint::ZERO);
        in_words(divisor.digits(), |word, shift| modulus = &modulus * shift + word);
        in_words(value.digits().chain(zeros), |word, shift| {
            rest = (&rest * shift + word) % &modulus
        });
        rest == BigUint::ZERO
    }
}
