//! The id that pairs a response with its request.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

/// The id of a request.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Id {
    /// A number.
    Number(serde_json::Number),
    /// A string.
    String(String),
}

impl Id {
    /// The same id with a whole number as an integer, since most languages write `1.0` back as `1`.
    pub fn canonical(&self) -> Cow<'_, Id> {
        let Id::Number(number) = self else { return Cow::Borrowed(self) };
        // From 2^53 on, a double may not be the number that was written.
        let is_whole = |float: &f64| float.fract() == 0.0 && float.abs() < (1_u64 << 53) as f64;
        match number.as_f64().filter(|float| number.is_f64() && is_whole(float)) {
            Some(whole) => Cow::Owned(Id::Number((whole as i64).into())),
            None => Cow::Borrowed(self),
        }
    }
}

impl From<u64> for Id {
    fn from(number: u64) -> Self {
        Id::Number(number.into())
    }
}
