//! Server-sent events, parsed in fixed memory. An event's data is handed on as it arrives.

use std::time::Duration;

/// The most that is kept of a field's name, or of any value but the data.
const FIELD_BYTES: usize = 1024;

#[derive(Debug, PartialEq, Eq)]
pub enum SseEvent<'a> {
    /// More of an event's data. A space stands between its lines, since JSON treats that like a line break.
    Data(&'a [u8]),
    /// The event is complete.
    End { is_message: bool },
}

/// What a stream has said about resuming it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Resumption {
    pub last_id: Option<Vec<u8>>,
    pub delay: Option<Duration>,
}

#[derive(Default)]
pub struct EventParser {
    pub resumption: Resumption,
    /// The bytes of the unfinished event that are not data.
    pub other_bytes: usize,
    /// The unfinished line, or the start of it.
    line: Vec<u8>,
    part: LinePart,
    is_after_cr: bool,
    has_data: bool,
    has_other_type: bool,
    id: Option<Vec<u8>>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum LinePart {
    #[default]
    Field,
    /// Just after `data:`, where one space is not part of the value.
    BeforeData,
    Data,
}

impl EventParser {
    pub fn new(resumption: Resumption) -> Self {
        EventParser { resumption, ..EventParser::default() }
    }

    /// Takes the next event from `input`, or all of `input` if that makes none.
    pub fn feed<'a>(&mut self, input: &mut &'a [u8]) -> Option<SseEvent<'a>> {
        while let Some(&byte) = input.first() {
            let is_line_end = byte == b'\r' || byte == b'\n';
            let is_after_cr = std::mem::replace(&mut self.is_after_cr, byte == b'\r');
            if self.part != LinePart::Field && !is_line_end {
                let is_padding = std::mem::replace(&mut self.part, LinePart::Data)
                    == LinePart::BeforeData
                    && byte == b' ';
                let end = memchr::memchr2(b'\r', b'\n', input).unwrap_or(input.len());
                let data;
                (data, *input) = input.split_at(end);
                return Some(SseEvent::Data(&data[usize::from(is_padding)..]));
            }
            *input = &input[1..];
            self.other_bytes += 1;
            let event = match byte {
                b'\n' if is_after_cr => None,
                _ if is_line_end => self.end_line(),
                _ => self.push(byte),
            };
            if event.is_some() {
                return event;
            }
        }
        None
    }

    fn push(&mut self, byte: u8) -> Option<SseEvent<'static>> {
        if self.line.len() <= FIELD_BYTES {
            self.line.push(byte);
        }
        match &self.line[..] {
            b"\xEF\xBB\xBF" => self.line.clear(),
            b"data:" => {
                self.part = LinePart::BeforeData;
                return std::mem::replace(&mut self.has_data, true).then_some(SseEvent::Data(b" "));
            }
            _ => {}
        }
        None
    }

    fn end_line(&mut self) -> Option<SseEvent<'static>> {
        let line = std::mem::take(&mut self.line);
        self.part = LinePart::Field;
        if line.is_empty() {
            let is_message =
                std::mem::take(&mut self.has_data) & !std::mem::take(&mut self.has_other_type);
            if let Some(id) = self.id.take() {
                self.resumption.last_id = Some(id).filter(|id| !id.is_empty());
            }
            self.other_bytes = 0;
            return Some(SseEvent::End { is_message });
        }
        let (name, value) = line.split_at(memchr::memchr(b':', &line).unwrap_or(line.len()));
        let value = value.strip_prefix(b": ").or(value.strip_prefix(b":")).unwrap_or_default();
        match name {
            b"event" => self.has_other_type = !matches!(value, b"" | b"message"),
            // Part of an id would name some other place in the stream, so one that is cut counts as none.
            b"id" => {
                self.id = Some(if line.len() > FIELD_BYTES { Vec::new() } else { value.into() })
            }
            b"retry" => {
                let millis = str::from_utf8(value).ok().and_then(|value| value.parse().ok());
                self.resumption.delay = millis.map(Duration::from_millis).or(self.resumption.delay);
            }
            _ => {}
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn events_are_the_same_wherever_the_stream_is_cut() {
        let stream = "\u{FEFF}data:a\r\ndata:  b: c\r\rid: 7\nretry: 20\ndata:\n\n: note\n\n\
                      event: ping\ndata: x\n\nevent: message\ndata: é\r\n\r\nid: 8\ndata: cut";
        for size in 1..=stream.len() {
            let (mut parser, mut data, mut messages) =
                (EventParser::default(), Vec::new(), Vec::new());
            for mut chunk in stream.as_bytes().chunks(size) {
                while let Some(event) = parser.feed(&mut chunk) {
                    match event {
                        SseEvent::Data(more) => data.extend_from_slice(more),
                        SseEvent::End { is_message } => {
                            let text = String::from_utf8(std::mem::take(&mut data)).unwrap();
                            messages.extend(is_message.then_some(text));
                        }
                    }
                }
            }
            assert_eq!(messages, ["a  b: c", "", "é"]);
            let delay = Some(Duration::from_millis(20));
            assert_eq!(parser.resumption, Resumption { last_id: Some(b"7".into()), delay });
        }
    }
}
