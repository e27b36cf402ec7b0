//! Any text is a `.gwdk` file: every request on it answers with sound places, in bounded memory, and
//! formatting changes only whitespace, once.
//!
//! Two bytes choose the file's kind, the block that the text is put in, and the depth limit.

#![no_main]

use plimsoll::gwdk::{Config, Gwdk};
use plimsoll::lang::{Context, Diagnostic, Document, Event, FormatOptions, Language, Severity};
use plimsoll::limits::{Capped, Limits};
use plimsoll::text::{Edits, Span, Uri};
use plimsoll_fuzz::{tight, within};
use serde_json::Value;

const NAMES: [&str; 4] = ["a.gwdk", "a.page.gwdk", "a.cmp.gwdk", "a.layout.gwdk"];
const BLOCKS: [&str; 4] = ["", "view", "view", "client"];
const CAP: usize = 10_000;

struct Case {
    language: Gwdk,
    cx: Context,
    uri: Uri,
}

fn list<T>(fill: impl FnOnce(&mut Capped<T>) -> plimsoll::lang::Result<()>) -> Vec<T> {
    let mut out = Capped::new(CAP);
    fill(&mut out).unwrap();
    out.into_vec()
}

impl Case {
    fn document(&self, text: &str) -> Document {
        Document::new(self.uri.clone(), "gwdk", text.into())
    }

    fn diagnostics(&self, doc: &Document) -> Vec<Diagnostic> {
        list(|out| self.language.diagnostics(doc, &self.cx, out))
    }

    fn has_error(&self, text: &str) -> bool {
        self.diagnostics(&self.document(text)).iter().any(|it| it.severity == Severity::Error)
    }

    fn formatted(&self, text: &str) -> String {
        let doc = self.document(text);
        let mut edits = Edits::new(&doc.text, &self.cx.limits);
        self.language.format(&doc, None, &FormatOptions::default(), &self.cx, &mut edits).unwrap();
        let mut text = text.to_owned();
        edits
            .into_vec()
            .into_iter()
            .rev()
            .for_each(|edit| text.replace_range(edit.span, &edit.text));
        text
    }

    fn ask_everything(&self, text: &str) {
        let (Case { language, cx, .. }, doc) = (self, &self.document(text));
        let check = |span: &Span| assert!(text.get(span.clone()).is_some(), "{span:?}");
        language.notice(Event::Opened(doc));
        self.diagnostics(doc).iter().for_each(|it| check(&it.span));
        for symbol in list(|out| language.symbols(doc, cx, out)) {
            check(&symbol.span);
            assert!(
                symbol.span.start <= symbol.name_span.start
                    && symbol.name_span.end <= symbol.span.end
            );
            assert!(!symbol.name.trim().is_empty());
        }
        assert!(
            list(|out| language.folds(doc, cx, out)).iter().all(|it| it.first_line < it.last_line)
        );
        let tokens = list(|out| language.tokens(doc, 0..text.len(), cx, out));
        assert!(tokens.iter().all(|it| !text[it.span.clone()].contains('\n')));
        assert!(tokens.is_sorted_by(|a, b| a.span.end <= b.span.start));
        let actions = list(|out| language.actions(doc, 0..text.len(), cx, out));
        actions.iter().flat_map(|it| it.edits.iter().flatten()).for_each(|edit| check(&edit.span));
        language.request("gowdk/tree", &Value::Null, std::slice::from_ref(doc), cx).unwrap();
        for offset in (0..=text.len())
            .rev()
            .step_by(text.len() / 12 + 1)
            .filter(|&at| text.is_char_boundary(at))
        {
            for item in list(|out| language.completions(doc, offset, cx, out)).iter().take(1) {
                assert!(item.span.start <= offset && offset <= item.span.end);
            }
            language.hover(doc, offset, cx).unwrap().inspect(|hover| check(&hover.span));
            list(|out| language.definitions(doc, offset, cx, out))
                .iter()
                .for_each(|it| check(&it.span));
            let files = language.rename(doc, offset, "Fresh", cx).unwrap_or_default();
            assert!(
                files.iter().all(|file| file.edits.is_sorted_by(|a, b| a.span.end <= b.span.start))
            );
        }
    }
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [choice, depth, text @ ..] = input else { return };
    let Ok(text) = str::from_utf8(text) else { return };
    let text = match BLOCKS[usize::from(choice / 4) % BLOCKS.len()] {
        "" => text.to_owned(),
        block => format!("package a\ncomponent C\n{block} {{\n{text}\n}}\n"),
    };
    let limits = Limits { max_document_depth: tight(*depth, 1024), ..Limits::default() };
    let case = Case {
        language: Gwdk::default(),
        cx: Context { limits: limits.into(), ..Context::default() },
        uri: Uri::new(&format!("file:///{}", NAMES[usize::from(*choice) % NAMES.len()])),
    };
    within(16 << 20, || {
        Config::parse(&text, Limits::default().max_gwdk_bytes);
        case.ask_everything(&text);
        let formatted = case.formatted(&text);
        let words = |text: &str| text.split_ascii_whitespace().collect::<Vec<_>>().join(" ");
        assert_eq!(
            words(&formatted.replace('\u{FEFF}', " ")),
            words(&text.replace('\u{FEFF}', " "))
        );
        assert_eq!(case.formatted(&formatted), formatted);
        assert!(case.has_error(&text) || !case.has_error(&formatted));
    });
});
