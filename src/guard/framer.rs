//! Either protocol's messages, cut from a stream with their bytes as they came.

use super::notes::STRAY_BYTES;
use super::{Fault, Options, Protocol, Side};
use crate::limits::Size;
use crate::rpc::{Envelope, FrameDecoder, FrameError, Gate, Gathered, LineFramer, Piece, Refusal};

/// A message as it is on the wire.
#[derive(Debug, Default)]
pub struct Wire {
    bytes: Vec<u8>,
    /// The lengths of what precedes the body, and of what follows it.
    margins: (usize, usize),
}

impl Wire {
    /// Frames a body.
    pub fn new(protocol: Protocol, body: &[u8]) -> Wire {
        match protocol {
            Protocol::Lsp => {
                let header = format!("Content-Length: {}\r\n\r\n", body.len());
                Wire { bytes: [header.as_bytes(), body].concat(), margins: (header.len(), 0) }
            }
            Protocol::Mcp => {
                let mut bytes = [body, b"\n"].concat();
                flatten(&mut bytes[..body.len()]);
                Wire { bytes, margins: (0, 1) }
            }
        }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn body(&self) -> &[u8] {
        &self.bytes[self.margins.0..self.bytes.len() - self.margins.1]
    }
}

/// Puts JSON on one line. A line break in it can only be white space.
pub fn flatten(json: &mut [u8]) {
    let first = memchr::memchr2(b'\n', b'\r', json).unwrap_or(json.len());
    json[first..]
        .iter_mut()
        .filter(|byte| matches!(byte, b'\n' | b'\r'))
        .for_each(|byte| *byte = b' ');
}

/// A message, or what is known of one that was skipped.
#[derive(Debug)]
pub struct Frame {
    pub envelope: Envelope,
    pub wire: Result<Wire, Refusal>,
    /// The start of a line that was skipped, if it does not even begin as a message does.
    pub stray: Option<Vec<u8>>,
}

impl From<Gathered> for Frame {
    fn from(Gathered { size, envelope, text, .. }: Gathered) -> Self {
        let wire = text.map(|mut bytes| {
            bytes.push(b'\n');
            Wire { margins: (0, bytes.len() - size as usize), bytes }
        });
        Frame { envelope, wire, stray: None }
    }
}

/// Turns one side's bytes into [`Frame`]s.
pub struct Framer {
    cutter: Cutter,
    limit: usize,
    discard_limit: u64,
    /// With strict limits, the one that follows the first response.
    strict_limit: Option<usize>,
    /// The start of the unfinished line.
    start: Vec<u8>,
}

#[allow(clippy::large_enum_variant, reason = "there is one for each stream")]
enum Cutter {
    Lines(LineFramer),
    Headers { frames: FrameDecoder, gate: Gate, wire: Wire, skipped: Option<u64> },
}

/// The gate for a message from `side`. Only what an MCP client sends is held to a shape.
pub fn gate(options: &Options, side: Side) -> Gate {
    match (options.protocol, side) {
        (Protocol::Mcp, Side::Client) => Gate::for_mcp(&options.limits),
        _ => Gate::unlimited(),
    }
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
        let cutter = match options.protocol {
            Protocol::Mcp => Cutter::Lines(LineFramer::new(limit, gate)),
            Protocol::Lsp => {
                let frames = FrameDecoder::new(&limits);
                Cutter::Headers { frames, gate, wire: Wire::default(), skipped: None }
            }
        };
        Framer {
            cutter,
            limit,
            discard_limit: limits.max_discard_bytes,
            strict_limit,
            start: Vec::new(),
        }
    }

    /// The frame of a body that is there whole.
    pub fn whole(options: &Options, side: Side, body: &[u8]) -> Frame {
        let mut gate = gate(options, side);
        let (size, limit) = (Size::of(body.len()), Size::of(options.limits.max_message_bytes));
        gate.feed(body);
        let (envelope, verdict) = gate.finish();
        let verdict =
            if size.0 > limit.0 { Err(Refusal::TooLarge { size, limit }) } else { verdict };
        Frame { envelope, wire: verdict.map(|()| Wire::new(options.protocol, body)), stray: None }
    }

    /// Takes the next frame from `input`, or all of `input` if that completes none.
    pub fn feed(&mut self, input: &mut &[u8]) -> Result<Option<Frame>, Fault> {
        let frame = self.cut(input).map_err(|error| match error {
            FrameError::TooLargeToSkip { .. } if self.strict_limit.is_some() => {
                Fault::TooLarge { limit: Size::of(self.limit) }
            }
            error => error.into(),
        })?;
        if let (Some(limit), Some(Frame { envelope, .. })) = (self.strict_limit, &frame)
            && envelope.has_outcome
        {
            self.limit = limit;
            match &mut self.cutter {
                Cutter::Lines(lines) => lines.set_limit(limit),
                Cutter::Headers { frames, .. } => frames.set_limit(limit),
            }
        }
        Ok(frame)
    }

    fn cut(&mut self, input: &mut &[u8]) -> Result<Option<Frame>, FrameError> {
        let Framer { limit, discard_limit, .. } = *self;
        match &mut self.cutter {
            Cutter::Lines(lines) => {
                let (before, line) = (*input, lines.feed(input));
                let taken = before.len() - input.len();
                self.start.extend_from_slice(&before[..taken.min(STRAY_BYTES - self.start.len())]);
                let size = line.as_ref().map_or(lines.size(), |line| line.size);
                if size > discard_limit.max(limit as u64) {
                    return Err(FrameError::TooLargeToSkip { size, limit, discard_limit });
                }
                Ok(line.map(|line| self.end_line(line)))
            }
            Cutter::Headers { frames, gate, wire, skipped } => loop {
                let before = *input;
                let piece = frames.feed(input)?;
                if skipped.is_none() {
                    wire.bytes.extend_from_slice(&before[..before.len() - input.len()]);
                }
                match piece {
                    None => return Ok(None),
                    Some(Piece::Start { size, oversized }) => {
                        (wire.margins.0, *skipped) = (wire.bytes.len(), oversized.then_some(size));
                    }
                    Some(Piece::Body(body)) => gate.feed(body),
                    Some(Piece::End) => {
                        let (envelope, _) = std::mem::replace(gate, Gate::unlimited()).finish();
                        let (wire, limit) = (std::mem::take(wire), Size::of(limit));
                        let too_large = |size| Err(Refusal::TooLarge { size: Size(size), limit });
                        let wire = skipped.take().map_or(Ok(wire), too_large);
                        return Ok(Some(Frame { envelope, wire, stray: None }));
                    }
                }
            },
        }
    }

    fn end_line(&mut self, line: Gathered) -> Frame {
        let is_stray = line.text.is_err() && !self.start.starts_with(b"{");
        let stray = is_stray.then(|| self.start.trim_ascii_end().into());
        self.start.clear();
        Frame { stray, ..line.into() }
    }

    /// Whether a message has begun and not ended. A prompt or a progress bar is not one.
    pub fn is_within_message(&self) -> bool {
        match &self.cutter {
            Cutter::Lines(lines) if self.strict_limit.is_some() => lines.size() > 0,
            Cutter::Lines(_) => self.start.starts_with(b"{"),
            Cutter::Headers { frames, .. } => frames.finish().is_err(),
        }
    }

    /// At the end of the input, the last line if it lacks only its ending, or is no message at all.
    pub fn finish(&mut self) -> Result<Option<Frame>, Fault> {
        let is_message = self.is_within_message();
        match &mut self.cutter {
            Cutter::Headers { frames, .. } => Ok(frames.finish().map(|()| None)?),
            Cutter::Lines(lines) => match lines.finish() {
                Some(_) if self.strict_limit.is_some() => Err(Fault::UnfinishedLine),
                Some(line)
                    if is_message
                        && line.text.as_deref().map_or(true, |text| {
                            Refusal::of_undecodable(text) == Refusal::NotJson
                        }) =>
                {
                    Err(Fault::UnfinishedLine)
                }
                line => Ok(line.map(|line| self.end_line(line))),
            },
        }
    }

    /// Takes back the buffer of the frame just cut, since new memory costs more than filling it does.
    pub fn recycle(&mut self, Wire { mut bytes, .. }: Wire) {
        match &mut self.cutter {
            Cutter::Lines(lines) => lines.recycle(bytes),
            Cutter::Headers { wire, .. } => {
                bytes.clear();
                wire.bytes = bytes;
            }
        }
    }

    /// Gives up the memory that the unfinished frame does not use.
    pub fn shrink(&mut self) {
        match &mut self.cutter {
            Cutter::Lines(lines) => lines.shrink(),
            Cutter::Headers { wire, .. } => wire.bytes.shrink_to_fit(),
        }
    }
}
