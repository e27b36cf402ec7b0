//! The header parser allocates nothing, and accepts exactly what a plain reading of the rules does.

#![no_main]

use plimsoll::limits::Limits;
use plimsoll::rpc::HeaderParser;
use plimsoll_fuzz::{however_chunked, stretch, tight, within};

/// The length that a well-formed block at the start of `input` declares, and the block's own.
fn expected(input: &[u8], limits: &Limits) -> Option<(u64, usize)> {
    let (mut length, mut bytes) = (None, 0);
    for (index, line) in input.split_inclusive(|&byte| byte == b'\n').enumerate() {
        bytes += line.len();
        let line = line.strip_suffix(b"\r\n").or(line.strip_suffix(b"\n"))?;
        if line.is_empty() {
            return length
                .map(|length| (length, bytes))
                .filter(|_| bytes <= limits.max_header_bytes);
        }
        let fits = index < limits.max_header_count && line.len() <= limits.max_header_line_bytes;
        let text = String::from_utf8_lossy(line);
        let (name, value) = text.split_once(':')?;
        let is_token = |c: char| c.is_ascii_graphic() && !"\"(),/;<=>?@[\\]{}".contains(c);
        if !fits || name.is_empty() || !name.chars().all(is_token) || value.contains('\r') {
            return None;
        }
        if name.eq_ignore_ascii_case("content-length") {
            let digits = value.trim_matches([' ', '\t']);
            let number = digits.parse().ok().filter(|_| !digits.starts_with('+'))?;
            length = Some(number).filter(|_| length.is_none_or(|first| first == number));
            length?;
        }
    }
    None
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&[size, line, total, count], input)) = data.split_first_chunk() else { return };
    let (input, usual) = (stretch(input), Limits::default());
    let limits = Limits {
        max_header_line_bytes: tight(line, usual.max_header_line_bytes),
        max_header_bytes: tight(total, usual.max_header_bytes),
        max_header_count: tight(count, usual.max_header_count),
        ..usual
    };
    let result = however_chunked(&input, size, |mut chunks| {
        within(0, || {
            let (mut parser, mut taken) = (HeaderParser::new(&limits), 0);
            chunks.find_map(|chunk| {
                let mut rest = chunk;
                let result = parser.feed(&mut rest).transpose();
                taken += chunk.len() - rest.len();
                result.map(|result| result.map(|length| (length, taken)))
            })
        })
    });
    assert_eq!(result.and_then(Result::ok), expected(&input, &limits));
});
