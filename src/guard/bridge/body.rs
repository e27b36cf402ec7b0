//! Reading the messages in an HTTP response, which is one JSON body or a stream of events.

use std::io::Read;

use ureq::Body;

use super::error::HttpError;
use super::sse::{EventParser, SseEvent};
use crate::guard::frame::{Frame, join_lines};
use crate::limits::Size;
use crate::rpc::{Gate, LineFramer, Protocol};

const READ_BYTES: usize = 64 * 1024;

/// Reads a body that is one message. It fails as soon as that is over `limit`.
pub fn read_json(body: Body, limit: usize) -> Result<Option<Frame>, HttpError> {
    let mut lines = LineFramer::new(limit, Gate::unlimited());
    read(body, |bytes| {
        join_lines(bytes);
        lines.feed(&mut &*bytes);
        if lines.size() > limit as u64 { Err(HttpError::TooLarge(Size::of(limit))) } else { Ok(()) }
    })?;
    Ok(lines.finish().map(|line| Frame::collected(Protocol::Mcp, line)))
}

/// Gives `take` each message in a stream. An event over `limit` is skipped, unless it is over
/// `discard_limit` too, which fails the stream.
pub fn read_events(
    body: Body,
    events: &mut EventParser,
    (limit, discard_limit): (usize, u64),
    mut take: impl FnMut(Frame) -> Result<(), HttpError>,
) -> Result<(), HttpError> {
    let mut lines = LineFramer::new(limit, Gate::unlimited());
    read(body, |bytes| {
        let mut bytes = &*bytes;
        while !bytes.is_empty() {
            match events.feed(&mut bytes) {
                Some(SseEvent::Data(mut data)) => drop(lines.feed(&mut data)),
                Some(SseEvent::End { is_message }) => {
                    let data = lines.finish().filter(|_| is_message);
                    data.map_or(Ok(()), |data| take(Frame::collected(Protocol::Mcp, data)))?;
                }
                None => {}
            }
            if lines.size().max(events.other_bytes as u64) > discard_limit.max(limit as u64) {
                return Err(HttpError::TooLarge(Size::of(limit)));
            }
        }
        Ok(())
    })
}

/// Gives `take` a body piece by piece, decompressed.
fn read(
    body: Body,
    mut take: impl FnMut(&mut [u8]) -> Result<(), HttpError>,
) -> Result<(), HttpError> {
    let (mut body, mut buffer) = (body.into_reader(), vec![0; READ_BYTES]);
    loop {
        match body.read(&mut buffer)? {
            0 => return Ok(()),
            len => take(&mut buffer[..len])?,
        }
    }
}
