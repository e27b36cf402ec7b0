use super::*;

const TEXT: &str =
    "{\n\"a\": [\n1,\n{\"b c\": \"xy\"}\n],\n/* c\n*/\n// #region\n\"\": null\n// #endregion\n}";

fn outline(name: &str, text: &str, cap: usize) -> Vec<String> {
    let symbols = ask(name, text, |json, doc| list(cap, |cx, out| json.symbols(doc, cx, out)));
    let describe = |symbol: &crate::lang::Symbol| {
        let parent = symbol.parent.map_or("", |at| &symbols[at].name);
        format!("{parent}/{} {}", symbol.name, symbol.detail.as_deref().unwrap_or_default())
    };
    symbols.iter().map(describe).collect()
}

fn hover(name: &str, marked: &str) -> Option<String> {
    let offset = marked.find('|').unwrap();
    let hover = ask(name, &marked.replace('|', ""), |json, doc| {
        json.hover(doc, offset, &Context::default())
    });
    hover.unwrap().map(|hover| hover.contents.plain().into())
}

#[test]
fn a_cut_outline_keeps_the_top_levels() {
    let all = ["/a 2 items", "/\"\" null", "a/0 1", "a/1 1 key", "1/b c xy"];
    assert_eq!(outline("a.json", TEXT, 9), all);
    assert_eq!(outline("a.json", TEXT, 2), all[..2]);
    assert_eq!(outline("a.jsonl", "[]\n\n2", 9), ["/0 0 items", "/1 2"]);
}

#[test]
fn the_outline_survives_a_fault() {
    assert_eq!(
        outline("a.json", "{\"a\":\n\"b\": [1 2, \"c\": 3}", 3),
        ["/a ", "/b 2 items", "/c 3"]
    );
}

#[test]
fn folds() {
    let folds = ask("a.jsonc", TEXT, |json, doc| list(9, |cx, out| json.folds(doc, cx, out)));
    let lines: Vec<_> = folds.iter().map(|fold| (fold.first_line, fold.last_line)).collect();
    assert_eq!(lines, [(0, 9), (1, 3), (5, 6), (7, 9)]);
}

#[test]
fn a_selection_grows_outwards() {
    let text = r#"[{"a": "xy", "b": 1}]"#;
    let spans = ask("a.json", text, |json, doc| json.selections(doc, &[9], &Context::default()))
        .unwrap()
        .remove(0);
    let texts: Vec<_> = spans.into_iter().map(|span| &text[span]).collect();
    assert_eq!(texts[..4], ["xy", r#""xy""#, r#""a": "xy""#, r#""a": "xy","#]);
    assert_eq!(texts[4..], [&text[2..19], &text[1..20], text]);
}

#[test]
fn hover_shows_the_path_and_a_containers_size() {
    assert_eq!(hover("a.json", r#"{"a":[0,[],{"b c":|1}]}"#).unwrap(), r#"$.a[2]["b c"]"#);
    assert_eq!(hover("a.json", r#"{"|a":[0,[1,2]]}"#).unwrap(), "$.a\n\nArray of 2 items, 9 bytes");
    assert_eq!(hover("a.jsonl", "1\n\n{\"a\":t|rue}").unwrap(), "$[1].a");
    assert_eq!(hover("a.json", "[1,  |  2]"), None);
}

#[test]
fn a_line_is_one_record_whatever_it_holds() {
    let text = "ERROR code 42\nnot a record: true\n}\n1 2 [3]\n\"a\":1}\n{\"a\":2}\n";
    let path = ask("a.jsonl", text, |json, doc| {
        assert_eq!(diagnostics(json, doc).len(), 5);
        json.path(doc, text.len() - 3, &Context::default()).unwrap()
    });
    assert_eq!(path.as_deref(), Some("$[5].a"));
}
