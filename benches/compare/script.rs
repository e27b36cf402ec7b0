//! A sample as messages and expected answers, all worked out before any clock starts.

use serde_json::{Value, json};
use support::bench::shapes::{DUPLICATE_KEY, MISSING_COMMA, Sample, lay_out};
use support::{Buffer, Encoding, frame};

/// A fault that must be reported.
#[derive(Clone, Debug)]
pub struct Fault {
    code: u64,
    /// A line and a column that its range must hold.
    place: (u64, u64),
}

/// A content change, and all the faults that the document has after it.
pub struct Step {
    pub change: Value,
    pub faults: Vec<Fault>,
}

/// Everything that is sent to a server about one document.
pub struct Script {
    /// The frame that opens it, and the fault that it then has.
    pub open: Vec<u8>,
    pub planted: Fault,
    /// Pairs of a keystroke and the backspace that undoes it.
    pub typing: Vec<[Step; 2]>,
    /// The keystroke that mends the planted fault.
    pub mend: Step,
    /// The document once it is mended, and what formatting it with tabs must give.
    pub mended: Buffer,
    pub formatted: String,
}

fn place(position: &Value) -> (u64, u64) {
    (position["line"].as_u64().unwrap(), position["character"].as_u64().unwrap())
}

fn change((line, column): (u64, u64), removed: u64, text: &str) -> Value {
    let at = |character| json!({"line": line, "character": character});
    json!({"range": {"start": at(column), "end": at(column + removed)}, "text": text})
}

impl Script {
    pub fn new(sample: Sample) -> Script {
        let mut buffer = Buffer::new("sample.json", sample.text, Encoding::Utf16);
        let open = frame(&buffer.did_open());
        let planted = Fault { code: MISSING_COMMA, place: place(&buffer.position(sample.gap + 1)) };
        let typing = sample.keystrokes.iter().map(|key| {
            let at = place(&buffer.position(key.offset));
            // Only ASCII lies between a keystroke and its fault.
            let column = at.1 + key.fault.1 as u64 - key.offset as u64;
            let typed = Fault { code: key.fault.0, place: (at.0, column) };
            let mut moved = planted.clone();
            moved.place.1 += u64::from(moved.place.0 == at.0);
            [
                Step { change: change(at, 0, key.typed), faults: vec![typed, moved] },
                Step { change: change(at, 1, ""), faults: vec![planted.clone()] },
            ]
        });
        let typing = typing.collect();
        let mend = Step { change: buffer.replace(sample.gap..sample.gap + 1, ","), faults: vec![] };
        let formatted = lay_out(&buffer.text, "\t", 0);
        Script { open, planted, typing, mend, mended: buffer, formatted }
    }
}

/// Panics unless each fault is reported, and no fault of any other kind is. With a schema there is
/// also the fault that it was written to find, and there may be echoes of the others.
pub fn check(mut diagnostics: Vec<Value>, faults: &[Fault], has_schema: bool) {
    let of_schema: Vec<Value> = diagnostics.extract_if(.., |it| it["code"].is_null()).collect();
    let expected = if has_schema { 1..=4 } else { 0..=0 };
    assert!(expected.contains(&of_schema.len()), "got {:.1000}", json!(of_schema).to_string());
    let reports = |fault: &Fault| {
        diagnostics.iter().any(|it| {
            let range = place(&it["range"]["start"])..place(&it["range"]["end"]);
            it["code"] == fault.code && range.contains(&fault.place)
        })
    };
    // A server may mark both of two equal keys.
    let is_expected = |it: &Value| faults.iter().any(|fault| it["code"] == fault.code);
    let spare = faults.iter().filter(|fault| fault.code == DUPLICATE_KEY).count();
    assert!(
        faults.iter().all(reports)
            && diagnostics.iter().all(is_expected)
            && diagnostics.len() <= faults.len() + spare,
        "expected {faults:?}, got {:.1000}",
        json!(diagnostics).to_string()
    );
}
