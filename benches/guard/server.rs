//! A server that writes replies of the shape and size that it is asked for, at no cost of its own.

use std::fs::File;
use std::io::{self, BufRead, Write};

use serde_json::{Value, json};
use support::{frame_bytes, read_frame};

pub const PROTOCOLS: [&str; 2] = ["mcp", "lsp"];

/// Each shape's name, and the item that its list repeats. `text` is one string, like a screenshot.
pub const SHAPES: [(&str, &str); 4] = [
    ("text", ""),
    ("source", r#""fn main() {\n    println!(\"déjà vu: {}\", count);\n}\n","#),
    ("numbers", "0,12,5,3,0,"),
    ("records", r#"{"label":"item","kind":6,"range":{"line":1203,"character":14}},"#),
];

/// A shape that is written piece by piece, and so can have any size.
pub const STREAMED: &str = "streamed";

const START: &str = r#"{"jsonrpc":"2.0","result":["#;
const END: &str = r#""],"id":1}"#;

pub fn framed(protocol: &str, body: &str) -> Vec<u8> {
    if protocol == "lsp" { frame_bytes(body) } else { format!("{body}\n").into() }
}

pub fn request(shape: &str, size: usize, count: usize) -> String {
    let params = json!({"name": shape, "arguments": {"size": size, "count": count}});
    support::request(1, "tools/call", params).to_string()
}

/// A reply of exactly `size` bytes, with its id last.
pub fn reply(shape: &str, size: usize) -> String {
    let item = SHAPES.iter().find(|(name, _)| *name == shape).unwrap().1;
    let room = size - START.len() - END.len() - 1;
    let items = item.repeat(room.checked_div(item.len()).unwrap_or(0));
    format!("{START}{items}\"{}{END}", "x".repeat(room - items.len()))
}

pub fn serve(protocol: &str) {
    // Standard output's own buffer would search each reply for line ends.
    let (mut input, mut output) =
        (io::stdin().lock(), File::options().write(true).open("/dev/stdout").unwrap());
    let (mut last, mut answer, mut count) = (Vec::new(), Vec::new(), 0);
    while let Some(asked) = match protocol {
        "lsp" => read_frame(&mut input),
        _ => (&mut input).split(b'\n').next().map(Result::unwrap),
    } {
        if asked != last {
            let params = serde_json::from_slice::<Value>(&asked).unwrap()["params"].take();
            let number = |name| params["arguments"][name].as_u64().unwrap() as usize;
            let shape = params["name"].as_str().unwrap();
            if shape == STREAMED {
                stream(protocol, number("size"), &mut output).unwrap();
                continue;
            }
            (last, answer, count) =
                (asked, framed(protocol, &reply(shape, number("size"))), number("count"));
        }
        (0..count).for_each(|_| output.write_all(&answer).unwrap());
    }
}

fn stream(protocol: &str, size: usize, output: &mut File) -> io::Result<()> {
    let (header, ending) = match protocol {
        "lsp" => (format!("Content-Length: {size}\r\n\r\n"), ""),
        _ => (String::new(), "\n"),
    };
    write!(output, "{header}{START}\"")?;
    let (piece, room) = ([b'x'; 1 << 16], size - START.len() - END.len() - 1);
    (0..room / piece.len()).try_for_each(|_| output.write_all(&piece))?;
    output.write_all(&piece[..room % piece.len()])?;
    write!(output, "{END}{ending}")
}
