//! Noticing text that is faults from end to end, such as a file of some other kind.
//!
//! Trying repairs out costs a hundred times a plain parse. It is not worth that once there are more
//! faults in a row than are ever reported. After the root value far fewer show that the file is not
//! JSON at all, and the rest of it is left unread.

/// So many faults in a row, each within this many bytes of the last, are a flood.
const FAULTS: u16 = 2048;
const GAP_BYTES: isize = 256;
/// So many, after the root value, end the reading.
const JUNK: u16 = 256;

/// The latest faults that lie close together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ErrorStreak {
    errors: u16,
    /// Where the last one ends. In a stopped parser's state, that is counted from where it stopped.
    end: isize,
}

impl ErrorStreak {
    pub fn add(&mut self, start: usize, end: usize) {
        *self =
            ErrorStreak { errors: FAULTS.min(self.seen_from(start).errors + 1), end: end as isize };
    }

    /// The same streak for a parser that starts at `offset`. One that is over leaves no trace.
    pub fn seen_from(self, offset: usize) -> ErrorStreak {
        let end = self.end - offset as isize;
        if self.errors > 0 && -end <= GAP_BYTES {
            ErrorStreak { end, ..self }
        } else {
            ErrorStreak::default()
        }
    }

    pub fn is_long(self) -> bool {
        self.errors == FAULTS
    }

    pub fn is_too_long(self) -> bool {
        self.errors >= JUNK
    }
}
