//! A counting allocator shows that memory follows the bytes that arrive, never the length declared.
//!
//! The count is for the whole process, so this file holds one test.

use std::io::{self, Cursor, Read};

use peak_alloc::PeakAlloc;
use plimsoll::limits::Limits;
use plimsoll::lsp::{ServeError, Server};
use plimsoll::rpc::{FrameDecoder, MessageDecoder};

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

const KIB: usize = 1 << 10;
const MIB: u64 = 1 << 20;

/// The most new memory that is held at once while `work` runs.
fn peak(work: impl FnOnce()) -> usize {
    let before = HEAP.current_usage();
    HEAP.reset_peak_usage();
    work();
    HEAP.peak_usage().saturating_sub(before)
}

/// Checks a whole server's peak on `start` and then `filler` more bytes, and the code that ends it.
#[track_caller]
fn check_server(limits: Limits, start: &str, filler: u64, code: &str) {
    let input = Cursor::new(start.to_owned()).chain(io::repeat(b'x').take(filler));
    let used = peak(|| match Server::new(limits).serve(input, io::sink()) {
        Err(ServeError::Frame(error)) => assert_eq!(error.code(), code),
        other => panic!("{other:?}"),
    });
    assert!(used < 1024 * KIB, "{used} bytes for {start:?}");
}

#[test]
fn no_declared_length_causes_an_allocation() {
    let limits = Limits::default();
    let unlimited = Limits::default().with_document_bytes(usize::MAX);
    assert!(peak(|| drop(std::hint::black_box(vec![0_u8; 64 * KIB]))) >= 64 * KIB);

    let lengths = (1..64).map(|bits| 1 << bits).chain([257 * MIB, 257 * MIB + 1, u64::MAX]);
    for header in lengths.map(|length| format!("Content-Length: {length}\r\n\r\n")) {
        for limits in [&limits, &unlimited] {
            // The test harness has a thread too, so the quietest of a few tries counts.
            let tries = (0..3).map(|_| {
                let mut frames = FrameDecoder::new(limits);
                let mut messages = MessageDecoder::new(limits);
                peak(|| {
                    let is_refused = frames.feed(&mut header.as_bytes()).is_err();
                    assert_eq!(messages.feed(&mut header.as_bytes()).is_err(), is_refused);
                })
            });
            assert_eq!(tries.min(), Some(0), "{header}");
        }
    }

    let frame = |length: u64, body: &str| format!("Content-Length: {length}\r\n\r\n{body}");
    let text = r#"{"method":"textDocument/didOpen","params":{"textDocument":{"text":""#;
    let truncated = "lsp_truncated_message";
    // A length that is allowed, with little behind it.
    check_server(limits.clone(), &frame(257 * MIB, text), 1000, truncated);
    check_server(unlimited, &frame(1 << 30, "["), 1000, truncated);
    // Much that arrives and is not to be kept: a skipped frame, a document and a header line.
    check_server(limits.clone(), &frame(1 << 31, r#"{"id":""#), 16 * MIB, truncated);
    let small_documents = Limits { max_document_bytes: 64 * KIB, ..limits.clone() };
    check_server(small_documents, &frame(257 * MIB, text), 16 * MIB, truncated);
    let long_lines = Limits { max_header_line_bytes: 4 << 20, max_header_bytes: 8 << 20, ..limits };
    check_server(long_lines, "X: ", 16 * MIB, "lsp_header_too_large");
}
