//! One call: its reply, which must fit, or its failure.

use std::num::NonZeroUsize;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::Tools;
use crate::json::explore::Window;
use crate::lang::Context;
use crate::limits::Size;

/// What a list may take unless the caller names a limit: a few thousand of a model's tokens.
const USUAL_BYTES: usize = 16 * 1024;
const FAILURE_CHARS: usize = 4000;

/// Why a call has no result, for a model to act on.
pub struct Failed(pub String);

impl<E: std::error::Error> From<E> for Failed {
    fn from(error: E) -> Self {
        Failed(error.to_string())
    }
}

impl Failed {
    /// Its text, cut short to fit `room` bytes of JSON.
    pub fn within(self, room: usize) -> String {
        self.0.chars().take(FAILURE_CHARS.min(room / r"\u0000".len())).collect()
    }
}

/// A result, once for clients that show a model text and once for those that take data.
pub struct Reply {
    pub blocks: Vec<String>,
    pub structured: Value,
}

impl Reply {
    fn bytes(&self) -> usize {
        serde_json::to_vec(&(&self.blocks, &self.structured)).map_or(usize::MAX, |json| json.len())
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Noted<T> {
    #[serde(flatten)]
    output: T,
    /// What was left out and how to get it, or what else bears on the result.
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<String>,
}

pub struct Call<'a> {
    pub tools: &'a Tools,
    pub cx: Context,
    /// The bytes that the reply may take.
    pub room: usize,
    /// A word on the arguments.
    pub remark: Option<String>,
}

/// How to get the next page, if there is one.
pub fn more(things: &str, next_offset: Option<usize>) -> Option<String> {
    next_offset.map(|next| format!("There are more {things}: call again with offset {next}."))
}

impl Call<'_> {
    pub fn noted<T>(&self, output: T, notes: &[Option<String>]) -> Noted<T> {
        let notes = notes.iter().chain([&self.remark]).flatten().cloned();
        Noted { output, note: notes.reduce(|all, next| all + " " + &next) }
    }

    /// A reply whose text is its data as JSON.
    pub fn reply(&self, output: impl Serialize, notes: &[Option<String>]) -> Result<Reply, Failed> {
        let noted = self.noted(output, notes);
        Ok(Reply {
            blocks: vec![serde_json::to_string(&noted)?],
            structured: serde_json::to_value(&noted)?,
        })
    }

    pub fn fits(&self, reply: &Reply) -> bool {
        reply.bytes() <= self.room
    }

    /// Why there is no reply, with a word on what to do besides raising the limit.
    pub fn too_large(&self, advice: &str) -> Failed {
        let limit = Size::of(self.cx.limits.max_reply_bytes);
        Failed(format!(
            "The result is over the {limit} limit for one reply (--max-reply-bytes), so none of it \
             is given. {advice}"
        ))
    }

    /// The page that `make` makes, in a window that is narrowed until the reply fits.
    pub fn paged(
        &self,
        (offset, limit): (Option<usize>, Option<NonZeroUsize>),
        make: impl Fn(Window) -> Result<Reply, Failed>,
    ) -> Result<Reply, Failed> {
        // A reply holds its content twice, and once with escapes.
        let most = self.room / 5 * 2;
        let room = if limit.is_some() { most } else { most.min(USUAL_BYTES) };
        let mut window = Window { offset: offset.unwrap_or(0), limit: limit.map(Into::into), room };
        loop {
            let reply = make(window)?;
            if self.fits(&reply) {
                return Ok(reply);
            } else if window.room == 0 {
                return Err(self.too_large("Ask for less."));
            }
            self.cx.cancel.check()?;
            window.room /= 2;
        }
    }
}
