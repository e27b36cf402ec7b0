//! Formatting against VS Code's JSON server, as a black box: both must leave the same text.

use fastrand::Rng;
use serde_json::json;
use support::{Client, files_under, shared};

/// Our server and the peer, and the cases on which they have differed.
struct Pair {
    clients: [Client; 2],
    rng: Rng,
    differences: Vec<String>,
}

impl Pair {
    fn start(seed: u64) -> Pair {
        Pair {
            clients: [Client::start_named("Visual Studio Code"), Client::start_peer()],
            rng: Rng::with_seed(seed),
            differences: vec![],
        }
    }

    /// Formats `text`, whole and in one range, with options picked at random.
    fn compare(&mut self, text: &str) {
        let rng = &mut self.rng;
        let keeps_lines = rng.usize(..3) == 0;
        let options = json!({
            "tabSize": rng.usize(1..=8),
            "insertSpaces": rng.usize(..4) > 0,
            "insertFinalNewline": rng.bool(),
        });
        let mut place = || {
            let is_place = |&at: &usize| text.is_char_boundary(at) && !text[..at].ends_with('\r');
            (0..=rng.usize(..=text.len())).rfind(is_place).unwrap_or(0)
        };
        let (one, other) = (place(), place());
        let mut span = one.min(other)..one.max(other);
        // If a range's first line starts within a comment, the peer takes the rest of the comment
        // for code, and may split its `*/`. We differ on purpose, so no such range is compared.
        let line_start = |at| text[..at].rfind(['\n', '\r']).map_or(0, |end| end + 1);
        while text[line_start(span.start)..].starts_with("   d */") {
            span.start = text[..span.start].rfind("/* é").unwrap();
        }

        let [ours, theirs] = self.clients.each_mut().map(|client| {
            client.configure(json!({"json": {"keepLines": {"enable": keeps_lines}}}));
            let buffer = client.open("a.jsonc", text);
            let mut params = json!({"options": options, "range": buffer.range(span.clone())});
            // With this option the peer adds a line break at the end of any range.
            params["options"]["insertFinalNewline"] = false.into();
            let part = buffer.with_edits(&client.ask("rangeFormatting", &buffer, params));
            let texts = [client.formatted(&buffer, options.clone()), part];
            client.close(&buffer);
            texts
        });
        // The end of the text differs on purpose: a final newline stays, and the option always adds one.
        let has_newline = |text: &str| text[text.trim_end().len()..].contains(['\n', '\r']);
        if !text.trim().is_empty() {
            let expected = has_newline(text) || options["insertFinalNewline"] == true;
            assert_eq!(has_newline(&ours[0]), expected, "{text:?} {options}");
        }
        for (what, (ours, theirs)) in [0..text.len(), span].iter().zip(ours.iter().zip(&theirs)) {
            // Of mixed line endings, the peer may take one from a comment.
            let is_mixed = text.contains("\r\n") && text.replace("\r\n", "").contains('\n');
            let [ours, theirs] = [ours, theirs]
                .map(|it| it.trim_end().replace('\r', if is_mixed { "" } else { "\r" }));
            if ours != theirs {
                self.differences.push(format!(
                    "{text:?} at {what:?}, {options}, keepLines {keeps_lines}\n  \
                     ours:   {ours:?}\n  theirs: {theirs:?}"
                ));
            }
        }
    }

    fn finish(mut self) {
        self.differences.sort_by_key(String::len);
        let shortest =
            Vec::from_iter(self.differences.iter().take(8).map(|it| format!("{it:.1500}")));
        assert!(shortest.is_empty(), "{} differ:\n{}", self.differences.len(), shortest.join("\n"));
    }
}

/// Makes valid JSONC, with whitespace and comments between any two tokens. A few have no value.
struct Generator {
    rng: Rng,
    gaps: Vec<&'static str>,
    text: String,
}

impl Generator {
    fn document(seed: u64) -> String {
        let mut rng = Rng::with_seed(seed);
        let spaces = [" ", "  ", "\t", "\n", "\n  ", "\n\t", "\n     ", "\n\n", " \n \n\n"];
        let comments = ["/*c*/", "/* é\n   d */", "//c\n", "// c \n", "\n// c\n", "\n/*c*/\n"];
        // A few kinds of gap at a time make simple documents as well as wild ones.
        let kinds = if rng.bool() { spaces.to_vec() } else { [&spaces[..], &comments].concat() };
        let count = rng.usize(1..=6);
        let gaps = rng.choose_multiple(kinds, count);
        let mut generator = Generator { rng, gaps, text: String::new() };
        generator.gap();
        let depth = generator.rng.usize(..4);
        if generator.rng.usize(..50) > 0 {
            generator.value(depth);
        }
        let Generator { mut rng, mut text, .. } = generator;
        if rng.usize(..10) == 0 {
            text += "// end";
        }
        match rng.usize(..10) {
            0 | 1 => text.replace('\n', "\r\n"),
            2 => text.replacen('\n', "\r\n", 1),
            3 => text.replace('\n', "\r"),
            _ => text,
        }
    }

    fn gap(&mut self) {
        while self.rng.usize(..5) < 2 {
            self.text += self.gaps[self.rng.usize(..self.gaps.len())];
        }
    }

    fn token(&mut self, token: &str) {
        self.text += token;
        self.gap();
    }

    fn value(&mut self, depth: usize) {
        if depth == 0 || self.rng.usize(..5) == 0 {
            let scalars = ["1", "-2.50e+3", "true", "null", r#""""#, r#""é🌊 \" // [,""#];
            let scalar = self.rng.choice(scalars).unwrap();
            return self.token(scalar);
        }
        let (is_object, count) = (self.rng.bool(), self.rng.usize(..4));
        self.token(if is_object { "{" } else { "[" });
        for index in 1..=count {
            if is_object {
                self.token(&format!("\"k{index}\""));
                self.token(":");
            }
            self.value(depth - 1);
            if index < count || self.rng.usize(..8) == 0 {
                self.token(",");
            }
        }
        self.token(if is_object { "}" } else { "]" });
    }
}

#[test]
#[ignore = "needs VS Code's JSON server"]
fn generated_documents_are_formatted_alike() {
    let mut pair = Pair::start(1);
    (0..4000).for_each(|seed| pair.compare(&Generator::document(seed)));
    pair.finish();
}

#[test]
#[ignore = "needs VS Code's JSON server, and the SchemaStore files in ../shared"]
fn real_files_are_formatted_alike() {
    let mut pair = Pair::start(2);
    for path in files_under(&shared("suites/schemastore"), "json") {
        pair.compare(&std::fs::read_to_string(path).unwrap());
    }
    pair.finish();
}
