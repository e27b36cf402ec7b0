//! Byte counts as people read and write them.

use std::fmt;
use std::str::FromStr;

const UNITS: [(&str, u64); 4] =
    [("TiB", 1 << 40), ("GiB", 1 << 30), ("MiB", 1 << 20), ("KiB", 1 << 10)];

/// A number of bytes that parses from `4096` or `64KiB`, and prints as `1.5 MiB`.
///
/// ```
/// use plimsoll::limits::Size;
///
/// assert_eq!("64KiB".parse(), Ok(Size(65536)));
/// assert_eq!(Size(3 << 19).to_string(), "1.5 MiB");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size(pub u64);

/// The text is not a size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a size is a whole number of bytes, KiB, MiB or GiB, such as 4096, 64KiB or 8MiB")]
pub struct SizeError;

impl Size {
    /// The size of something in memory.
    pub fn of(bytes: usize) -> Size {
        Size(bytes as u64)
    }

    /// This size in words, in exact bytes where rounding would make it look equal to `limit`.
    pub fn beside(self, limit: Size) -> String {
        let rounded = self.to_string();
        if rounded == limit.to_string() { format!("{} bytes", self.0) } else { rounded }
    }
}

impl FromStr for Size {
    type Err = SizeError;

    fn from_str(text: &str) -> Result<Self, SizeError> {
        let (digits, unit) =
            text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
        let scale = match unit.trim_start() {
            "" | "B" => 1,
            unit => UNITS.iter().find(|u| u.0.eq_ignore_ascii_case(unit)).ok_or(SizeError)?.1,
        };
        digits.parse::<u64>().ok().and_then(|n| n.checked_mul(scale)).map(Size).ok_or(SizeError)
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match UNITS.iter().find(|(_, scale)| self.0 >= *scale) {
            Some((unit, scale)) => {
                write!(f, "{} {unit}", (self.0 as f64 / *scale as f64 * 10.0).round() / 10.0)
            }
            None if self.0 == 1 => f.write_str("1 byte"),
            None => write!(f, "{} bytes", self.0),
        }
    }
}
