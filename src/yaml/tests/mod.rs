//! Tests of YAML's syntax, its lowering, and the formatter.

mod editor;
mod generated;
mod recovery;
mod rewriting;
mod suite;
mod values;

use std::sync::Arc;

use super::digest::parse;
use super::lower::{Lowered, Options, SourceLookup};
use super::syntax::{
    Bounds, Collection, Properties, Scalar, Sink, Style, SyntaxError, YamlVersion, decode,
};
use crate::limits::Cancel;
use crate::text::{Span, Text};

const MAX_DEPTH: usize = 128;

fn lower_with(source: &str, options: Options) -> (String, Vec<SyntaxError>) {
    let text = Text::from(source);
    let lowered = Arc::new(Lowered::build(&text, Arc::new(options), &Cancel::default()).unwrap());
    let errors = SourceLookup::new(lowered.clone(), &text).errors().collect();
    (lowered.json.to_string().trim_end().into(), errors)
}

fn lower(source: &str) -> (String, Vec<SyntaxError>) {
    lower_with(source, Options::new(MAX_DEPTH))
}

/// The parser's events in the test suite's notation, without tags and styles of collections.
fn events(text: &str) -> Vec<String> {
    struct Recorder<'a>(&'a str, Vec<String>);

    impl Recorder<'_> {
        fn node(&mut self, kind: &str, properties: &Properties, rest: &str) {
            let anchor = &self.0[properties.anchor.clone()];
            let words = [kind, anchor, rest].into_iter().filter(|word| !word.is_empty());
            self.1.push(words.collect::<Vec<_>>().join(" "));
        }
    }

    impl Sink for Recorder<'_> {
        fn document_start(&mut self, _: Option<YamlVersion>) {
            self.1.push("+DOC".into());
        }

        fn open(&mut self, collection: Collection, _: Span, properties: &Properties) {
            self.node(if collection.is_mapping() { "+MAP" } else { "+SEQ" }, properties, "");
        }

        fn close(&mut self, _: Span) {
            self.1.push("-".into());
        }

        fn scalar(&mut self, scalar: &Scalar, properties: &Properties) {
            let style = if scalar.style == Style::Plain { ':' } else { '"' };
            let value = format!("{style}{}", decode(self.0, scalar, &mut String::new()));
            self.node("=VAL", properties, &value);
        }

        fn alias(&mut self, span: Span) {
            self.1.push(format!("=ALI {}", &self.0[span]));
        }

        fn error(&mut self, _: SyntaxError) {}
    }

    let bounds = Bounds::with_max_depth(MAX_DEPTH);
    parse(text, bounds, Recorder(text, Vec::new()), &Cancel::default()).unwrap().1
}
