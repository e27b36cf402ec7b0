//! Declaring a table of limits, so that flags, status reports and docs can treat them all alike.

use std::time::Duration;

/// What a limit measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// UTF-8 bytes.
    Bytes,
    /// A number of things.
    Count,
    /// A time, which [`Limit::get`] and [`Limit::set`] count in milliseconds.
    Time,
}

/// One field of the table `T`.
#[derive(Clone, Copy, Debug)]
pub struct Limit<T> {
    /// The command-line flag, without its dashes.
    pub flag: &'static str,
    /// A sentence on what it bounds.
    pub about: &'static str,
    /// What it measures.
    pub unit: Unit,
    /// Reads the field.
    pub get: fn(&T) -> u64,
    /// Writes the field.
    pub set: fn(&mut T, u64),
}

/// A field's type, as the plain number that [`Limit`] deals in.
pub(super) trait Amount {
    fn to_number(self) -> u64;
    fn from_number(number: u64) -> Self;
}

impl Amount for u64 {
    fn to_number(self) -> u64 {
        self
    }
    fn from_number(number: u64) -> Self {
        number
    }
}

impl Amount for usize {
    fn to_number(self) -> u64 {
        self as u64
    }
    fn from_number(number: u64) -> Self {
        usize::try_from(number).unwrap_or(usize::MAX)
    }
}

impl Amount for Duration {
    fn to_number(self) -> u64 {
        u64::try_from(self.as_millis()).unwrap_or(u64::MAX)
    }
    fn from_number(number: u64) -> Self {
        Duration::from_millis(number)
    }
}

macro_rules! limits {
    (
        $(#[$meta:meta])*
        pub struct $table:ident;
        $($(#[doc = $about:literal])+ $field:ident: $type:ty = $default:expr, $unit:ident, $flag:literal;)*
    ) => {
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub struct $table {
            $($(#[doc = $about])+ pub $field: $type,)*
        }

        impl Default for $table {
            fn default() -> Self {
                $table { $($field: $default,)* }
            }
        }

        impl $table {
            /// Every field. A field comes before any whose defaults are derived from it.
            pub const ALL: &[$crate::limits::Limit<$table>] = &[$($crate::limits::Limit {
                flag: $flag,
                about: concat!($($about),+).trim_ascii(),
                unit: $crate::limits::Unit::$unit,
                get: |table| $crate::limits::table::Amount::to_number(table.$field),
                set: |table, number| table.$field = $crate::limits::table::Amount::from_number(number),
            },)*];
        }
    };
}

pub(super) use limits;
