//! Cutting one side's output into frames, in either protocol.
//!
//! A message over the limit is skipped in fixed memory. Under `--strict` nothing of the server's is
//! skipped, and its limit is a lower one until its first response.

use super::error::{FramingError, Side};
use super::frame::{Frame, WireMessage};
use super::inspect;
use super::logger::STRAY_BYTES;
use super::options::Options;
use crate::limits::Size;
use crate::rpc::{
    BodyCollector, CollectedBody, FrameDecoder, FrameError, FrameEvent, Gate, LineFramer, Protocol,
    Refusal,
};

pub struct Framer {
    framing: Framing,
    discard_limit: u64,
    /// Under `--strict`, the limit after the first response.
    strict_limit: Option<usize>,
    /// The start of the unfinished line.
    start: Vec<u8>,
}

#[allow(clippy::large_enum_variant, reason = "there is one for each stream")]
enum Framing {
    Lines(LineFramer),
    /// `size` is the declared length, once the headers have ended.
    Headers {
        frames: FrameDecoder,
        body: BodyCollector,
        size: Option<u64>,
    },
}

/// The gate for a message from `side`. Only an MCP client's messages have limits on their shape.
pub fn gate(options: &Options, side: Side) -> Gate {
    match (options.protocol, side) {
        (Protocol::Mcp, Side::Client) => Gate::for_mcp(&options.limits),
        _ => Gate::unlimited(),
    }
}

/// The frame of a body from `side` that is there whole.
pub fn frame_of(options: &Options, side: Side, body: &[u8]) -> Frame {
    Frame::new(options.protocol, options.limits.max_message_bytes, gate(options, side), body)
}

impl Framer {
    pub fn new(options: &Options, side: Side) -> Self {
        let mut limits = options.limits.clone();
        let strict_limit = (options.is_strict && side == Side::Server).then(|| {
            let limit = limits.max_message_bytes.min(options.guard.strict_message_bytes);
            limits.max_message_bytes = limit.min(options.guard.strict_start_bytes);
            limits.max_discard_bytes = 0;
            limit
        });
        let (limit, gate) = (limits.max_message_bytes, gate(options, side));
        let framing = match options.protocol {
            Protocol::Mcp => Framing::Lines(LineFramer::new(limit, gate)),
            Protocol::Lsp => {
                let body = BodyCollector::new(limit, gate);
                Framing::Headers { frames: FrameDecoder::new(&limits), body, size: None }
            }
        };
        Framer { framing, discard_limit: limits.max_discard_bytes, strict_limit, start: Vec::new() }
    }

    fn collector(&mut self) -> &mut BodyCollector {
        match &mut self.framing {
            Framing::Lines(lines) => lines.collector(),
            Framing::Headers { body, .. } => body,
        }
    }

    /// Takes the next frame from `input`, or all of `input` if that completes none.
    pub fn feed(&mut self, input: &mut &[u8]) -> Result<Option<Frame>, FramingError> {
        let frame = self.next_frame(input).map_err(|error| match error {
            FrameError::TooLargeToSkip { limit, .. } if self.strict_limit.is_some() => {
                FramingError::TooLarge { limit: Size::of(limit) }
            }
            error => error.into(),
        })?;
        let is_response = frame.as_ref().is_some_and(|it| it.envelope.has_result_or_error);
        if let Some(limit) = self.strict_limit.filter(|_| is_response) {
            self.collector().limit = limit;
            if let Framing::Headers { frames, .. } = &mut self.framing {
                frames.set_limit(limit);
            }
        }
        Ok(frame)
    }

    fn next_frame(&mut self, input: &mut &[u8]) -> Result<Option<Frame>, FrameError> {
        let (limit, discard_limit) = (self.collector().limit, self.discard_limit);
        match &mut self.framing {
            Framing::Lines(lines) => {
                let before = *input;
                let line = lines.feed(input);
                let taken = before.len() - input.len();
                self.start.extend_from_slice(&before[..taken.min(STRAY_BYTES - self.start.len())]);
                let size = line.as_ref().map_or(lines.size(), |line| line.size);
                if size > discard_limit.max(limit as u64) {
                    return Err(FrameError::TooLargeToSkip { size, limit, discard_limit });
                }
                Ok(line.map(|line| self.end_line(line)))
            }
            Framing::Headers { frames, body, size } => loop {
                let before = *input;
                let event = frames.feed(input)?;
                if size.is_none() {
                    body.buffer.extend_from_slice(&before[..before.len() - input.len()]);
                }
                match event {
                    None => return Ok(None),
                    Some(FrameEvent::Start { size: declared, .. }) => *size = Some(declared),
                    Some(FrameEvent::Body(bytes)) => body.push(bytes, size.unwrap_or(0)),
                    Some(FrameEvent::End) => {
                        let body =
                            std::mem::replace(body, BodyCollector::new(limit, Gate::unlimited()));
                        // Whether an LSP message is UTF-8 is for its receiver to judge.
                        let body = body.finish_with(size.take().unwrap_or(0), Ok(()));
                        return Ok(Some(Frame::collected(Protocol::Lsp, body)));
                    }
                }
            },
        }
    }

    fn end_line(&mut self, line: CollectedBody) -> Frame {
        let is_stray = line.text.is_err() && !self.start.starts_with(b"{");
        let stray = is_stray.then(|| self.start.trim_ascii_end().into());
        self.start.clear();
        Frame { stray, ..Frame::collected(Protocol::Mcp, line) }
    }

    /// Whether a message has begun and not ended. A prompt or a progress bar does not count as one.
    pub fn is_within_message(&self) -> bool {
        match &self.framing {
            Framing::Lines(lines) if self.strict_limit.is_some() => lines.size() > 0,
            Framing::Lines(_) => self.start.starts_with(b"{"),
            Framing::Headers { frames, .. } => frames.finish().is_err(),
        }
    }

    /// At the end of the input, gives the last line if it lacks only its ending, or is no message at all.
    pub fn finish(&mut self) -> Result<Option<Frame>, FramingError> {
        let is_message = self.is_within_message();
        let line = match &mut self.framing {
            Framing::Headers { frames, .. } => return Ok(frames.finish().map(|()| None)?),
            Framing::Lines(lines) => lines.finish(),
        };
        let Some(line) = line else { return Ok(None) };
        let is_json = |text: &[u8]| inspect::decode(text).err() != Some(Refusal::NotJson);
        if self.strict_limit.is_some() || (is_message && !line.text.as_deref().is_ok_and(is_json)) {
            return Err(FramingError::UnfinishedLine);
        }
        Ok(Some(self.end_line(line)))
    }

    /// Reuses the buffer of the last frame, since new memory costs more than filling it does.
    pub fn recycle(&mut self, mut wire: WireMessage) {
        wire.bytes.clear();
        self.collector().buffer = wire.bytes;
    }

    /// Frees the memory that the unfinished frame does not use.
    pub fn shrink(&mut self) {
        self.collector().buffer.shrink_to_fit();
    }
}
