//! The protocol's framing: a `Content-Length` header, a blank line and a body.

use std::io::BufRead;

use serde_json::Value;

/// The frame that carries `message`.
pub fn frame(message: &Value) -> Vec<u8> {
    frame_bytes(message.to_string())
}

/// The frame that carries `body`, whatever that is.
pub fn frame_bytes(body: impl AsRef<[u8]>) -> Vec<u8> {
    let body = body.as_ref();
    [format!("Content-Length: {}\r\n\r\n", body.len()).as_bytes(), body].concat()
}

/// The next body, or `None` if the input ends between frames. Anything ill-framed is a panic.
pub fn read_frame(input: &mut impl BufRead) -> Option<Vec<u8>> {
    let mut length = None;
    loop {
        let mut line = String::new();
        if input.read_line(&mut line).expect("a header is text") == 0 && length.is_none() {
            return None;
        }
        match line.strip_suffix("\r\n").map(|line| line.split_once(": ").unwrap_or((line, ""))) {
            Some(("", "")) => break,
            Some(("Content-Length", digits)) => length = digits.parse().ok(),
            Some(("Content-Type", _)) => {}
            _ => panic!("the server wrote {line:?} in place of a header"),
        }
    }
    let mut body = vec![0; length.expect("a frame has a length")];
    input.read_exact(&mut body).expect("a frame is whole");
    Some(body)
}
