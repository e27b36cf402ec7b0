//! Cutting a byte stream into frames. Nothing is buffered, so no declared length allocates.

use super::error::FrameError;
use super::header::HeaderParser;
use crate::limits::Limits;

/// A step through a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrameEvent<'a> {
    /// The headers are complete.
    Start {
        /// The length of the body.
        size: u64,
        /// Whether that is over the message limit, so that the body must not be kept.
        oversized: bool,
    },
    /// More of the body.
    Body(&'a [u8]),
    /// The body is complete.
    End,
}

/// Turns bytes into the `FrameEvent`s of `Content-Length` frames.
#[derive(Clone, Debug)]
pub struct FrameDecoder {
    headers: HeaderParser,
    limit: usize,
    discard_limit: u64,
    /// The bytes received and declared, while in a body.
    body: Option<(u64, u64)>,
}

impl FrameDecoder {
    /// A decoder at the start of a frame.
    pub fn new(limits: &Limits) -> Self {
        FrameDecoder {
            headers: HeaderParser::new(limits),
            limit: limits.max_message_bytes,
            discard_limit: limits.max_discard_bytes,
            body: None,
        }
    }

    /// Changes the message limit. Call it between frames.
    pub fn set_limit(&mut self, limit: usize) {
        self.limit = limit;
    }

    /// Takes the next event from `input`, or all of `input` if that makes no event.
    ///
    /// # Errors
    /// When the headers are unusable, or the frame is too large even to skip.
    pub fn feed<'a>(&mut self, input: &mut &'a [u8]) -> Result<Option<FrameEvent<'a>>, FrameError> {
        let Some((received, size)) = &mut self.body else {
            let Some(size) = self.headers.feed(input)? else { return Ok(None) };
            let Self { limit, discard_limit, .. } = *self;
            let oversized = size > limit as u64;
            if oversized && size > discard_limit {
                return Err(FrameError::TooLargeToSkip { size, limit, discard_limit });
            }
            self.body = Some((0, size));
            return Ok(Some(FrameEvent::Start { size, oversized }));
        };
        if received == size {
            self.body = None;
            return Ok(Some(FrameEvent::End));
        }
        let body;
        (body, *input) = input.split_at((*size - *received).min(input.len() as u64) as usize);
        *received += body.len() as u64;
        Ok((!body.is_empty()).then_some(FrameEvent::Body(body)))
    }

    /// Checks that the input may end here.
    ///
    /// # Errors
    /// Within a frame.
    pub fn finish(&self) -> Result<(), FrameError> {
        match self.body {
            Some((received, size)) => Err(FrameError::TruncatedBody { received, size }),
            None if self.headers.is_partial() => Err(FrameError::TruncatedHeaders),
            None => Ok(()),
        }
    }
}
