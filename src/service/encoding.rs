//! The errors that only a file's bytes show, and that an editor never passes on.

use crate::lang::{Diagnostic, Severity};
use crate::text::Text;
use crate::workspace::source::Charset;

/// An error for the first bytes on each line that could not be decoded.
pub fn undecodable(text: &Text, charset: Charset) -> impl Iterator<Item = Diagnostic> {
    let message = match charset {
        Charset::Utf8 | Charset::Utf8Bom => {
            "This is not UTF-8. The file may be in Windows-1252 or another old encoding: save it as UTF-8."
        }
        Charset::Utf16Le | Charset::Utf16Be => {
            "This is not UTF-16, which the file's byte-order mark announces."
        }
    };
    let from = |start| text.first_replaced(start..text.len());
    let places = std::iter::successors(from(0), move |&at| from(text.line(text.line_of(at)).end));
    let width = char::REPLACEMENT_CHARACTER.len_utf8();
    places.map(move |at| {
        Diagnostic::named(at..at + width, Severity::Error, "invalid_encoding", message)
    })
}

/// The cause of a `.gwdk` file's errors, if its lines end with CR alone.
pub fn lone_returns(text: &Text) -> Option<Diagnostic> {
    let message = "The lines end with CR alone, which GOWDK does not take for a line ending. \
                   Save the file with LF or CRLF.";
    let end = text.line(0).end;
    (text.line_ending() == Some("\r"))
        .then(|| Diagnostic::named(end..end + 1, Severity::Error, "lone_carriage_return", message))
}
