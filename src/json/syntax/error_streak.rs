//! Detects text that is nothing but errors, such as a file in some other format.
//!
//! Trying out repairs costs a hundred times as much as a plain parse, so the parser stops comparing
//! them once there are more consecutive errors than are ever reported. After the root value, a much
//! shorter streak shows that the file is not JSON at all, and the rest of it is left unread.

/// A streak is long once it has this many errors, each within `GAP_BYTES` of the previous one.
const LONG_STREAK: u16 = 2048;
const GAP_BYTES: isize = 256;
/// After the root value, a streak of this many errors makes the parser abandon the file.
const ABANDON_STREAK: u16 = 256;

/// The most recent run of errors that lie close together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ErrorStreak {
    errors: u16,
    /// Where the last error ends. In a saved state, this is relative to where the parser stopped.
    end: isize,
}

impl ErrorStreak {
    pub fn add(&mut self, start: usize, end: usize) {
        *self = ErrorStreak {
            errors: LONG_STREAK.min(self.seen_from(start).errors + 1),
            end: end as isize,
        };
    }

    /// The same streak, for a parser that starts at `offset`. A streak that has ended is reset, so
    /// that it does not make two otherwise equal states differ.
    pub fn seen_from(self, offset: usize) -> ErrorStreak {
        let end = self.end - offset as isize;
        if self.errors > 0 && -end <= GAP_BYTES {
            ErrorStreak { end, ..self }
        } else {
            ErrorStreak::default()
        }
    }

    pub fn is_long(self) -> bool {
        self.errors == LONG_STREAK
    }

    pub fn is_too_long(self) -> bool {
        self.errors >= ABANDON_STREAK
    }
}
