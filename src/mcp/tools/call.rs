//! One call: its reply, which must fit, or its failure.

use std::num::NonZeroUsize;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::state::Tools;
use crate::lang::Context;
use crate::limits::Size;
use crate::service::PageRequest;

/// What a list may take unless the caller names a limit: a few thousand of a model's tokens.
const USUAL_BYTES: usize = 16 * 1024;
const FAILURE_CHARS: usize = 4000;

/// Why a call has no result, for a model to act on.
pub struct ToolError(pub String);

impl<E: std::error::Error> From<E> for ToolError {
    fn from(error: E) -> Self {
        ToolError(error.to_string())
    }
}

impl ToolError {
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
pub struct WithNote<T> {
    #[serde(flatten)]
    output: T,
    /// What was left out and how to get it, or what else bears on the result.
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<String>,
}

pub struct ToolCall<'a> {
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

impl ToolCall<'_> {
    pub fn with_note<T>(&self, output: T, notes: &[Option<String>]) -> WithNote<T> {
        let notes = notes.iter().chain([&self.remark]).flatten().cloned();
        WithNote { output, note: notes.reduce(|all, next| all + " " + &next) }
    }

    /// A reply whose text is its data as JSON.
    pub fn reply(
        &self,
        output: impl Serialize,
        notes: &[Option<String>],
    ) -> Result<Reply, ToolError> {
        let with_note = self.with_note(output, notes);
        Ok(Reply {
            blocks: vec![serde_json::to_string(&with_note)?],
            structured: serde_json::to_value(&with_note)?,
        })
    }

    pub fn fits(&self, reply: &Reply) -> bool {
        reply.bytes() <= self.room
    }

    /// Why there is no reply, with a word on what to do besides raising the limit.
    pub fn too_large(&self, advice: &str) -> ToolError {
        let limit = Size::of(self.cx.limits.max_reply_bytes);
        ToolError(format!(
            "The result is over the {limit} limit for one reply (--max-reply-bytes), so none of it \
             is given. {advice}"
        ))
    }

    /// The page that `make` makes, in a window that is narrowed until the reply fits.
    pub fn paged(
        &self,
        (offset, limit): (Option<usize>, Option<NonZeroUsize>),
        make: impl Fn(PageRequest) -> Result<Reply, ToolError>,
    ) -> Result<Reply, ToolError> {
        // A reply holds its content twice, and once with escapes.
        let most = self.room / 5 * 2;
        let room = if limit.is_some() { most } else { most.min(USUAL_BYTES) };
        let mut page_request =
            PageRequest { offset: offset.unwrap_or(0), limit: limit.map(Into::into), room };
        loop {
            let reply = make(page_request)?;
            if self.fits(&reply) {
                return Ok(reply);
            } else if page_request.room == 0 {
                return Err(self.too_large("Ask for less."));
            }
            self.cx.cancel.check()?;
            page_request.room /= 2;
        }
    }
}
