use super::*;
use crate::lang::{DiagnosticCode, Severity};

/// The text with each diagnostic marked as `«code:text»`.
#[track_caller]
fn check_in(name: &str, marked: &str) {
    let unmarked = marked
        .split('«')
        .enumerate()
        .map(|(at, part)| if at == 0 { part } else { part.split_once(':').unwrap().1 });
    let mut text = unmarked.collect::<String>().replace('»', "");
    for found in ask(name, &text.clone(), diagnostics).into_iter().rev() {
        let code = match found.code.unwrap() {
            DiagnosticCode::Number(number) => number.to_string(),
            DiagnosticCode::Name(name) => name.into(),
        };
        text.insert(found.span.end, '»');
        text.insert_str(found.span.start, &format!("«{code}:"));
    }
    assert_eq!(text, marked);
}

#[track_caller]
fn check(marked: &str) {
    check_in("a.json", marked);
}

#[test]
fn correct_text_has_no_faults() {
    for text in ["", " \n", "0", "\u{FEFF}{}", r#"{"a" : [-0.1e+2,true,null,"\u00e9\"\\"],"b":{}}"#]
    {
        check(text);
    }
}

#[test]
fn a_missing_separator_is_reported_on_the_token_after_it() {
    check(r#"{"a":1 «514:"b"»:2}"#);
    check(r#"{"a":1«514:"b"»:2}"#);
    check(r#"["a"«514:"b"»]"#);
    check("[1 «514:2» «514:3»]");
    check("[{}\n«514:{»}]");
    check(r#"{"a" «515:1»}"#);
    check(r#"{"a"«515:}»"#);
    check(r#"{"a":«516:}»"#);
    check("[1,«516:,»2]");
    check(r#"{"a":1,«513:,»"b":2}"#);
    check(r#"{"a":1 «514:;» "b":2}"#);
    check(r#"{"a" «515:=» 1}"#);
}

#[test]
fn a_member_that_is_being_typed_leaves_the_next_one_alone() {
    check("{\"a\"«516::»\n\"b\": 1}");
    check("{\"a«515:\"»\n\"b\": 1}");
    check("{«258:\"a»\n\"b\": 1}");
    check("{«528:a»\n\"b\": 1}");
}

#[test]
fn an_unpaired_bracket_is_one_fault() {
    check("[1,«517:2»");
    check(r#"{"a":{"b":[«517:1»"#);
    check(r#"[{"a":1,«518:{»"b":2}]"#);
    check(r#"[{"a":1«518:]»"#);
    check(r#"{"a":[1,2,«517:"b"»:3}"#);
    check(r#"{"a":[1«517:}»,"b":2}"#);
    check(r#"[{"a":1},«516:"a"»:2}]"#);
    check(r#"{"a":1,«516:2»,3],"b":2}"#);
    check(r#"{"a":{}}«0:,»"b":2}"#);
    check("{}«0:}»");
    check("{}\n«0:{»}\n{}");
}

#[test]
fn an_unpaired_quote_is_one_fault_even_on_one_line() {
    check("{\"a\": «258:\"b,»\n\"c\": 1}");
    check(r#"{"a":«258:"b»,"c":"d","e":1}"#);
    check(r#"{«258:"a»:"b","c":"d"}"#);
    check(r#"{"a":«516:http://b c"»,"c":"d"}"#);
    check(r#"{"a":"say «514:"»hi" now","c":"d"}"#);
}

#[test]
fn a_stray_word_or_quote_does_not_unbalance_what_follows() {
    check(r#"{"a":«516:x»{"b":1},"c":2}"#);
    check(r#"{"a":1,«513:}»"c":2}"#);
    check(r#"{"a":[]«514:"»,"c":"d"}"#);
    check("{«258:\"a»: \"b\"\n}");
}

#[test]
fn indentation_decides_between_repairs_that_both_fit() {
    let rest: String = (0..200).map(|n| format!("  \"k{n}\": 0,\n")).collect();
    let file = |start: &str| format!("{{\n \"r\": {{\n{start}{rest}  \"z\": 0\n }}\n}}");
    check(&file("  \"a\":\n   «516:\"b\"»: 1\n  },\n"));
    check(&file("  \"a\"«516::»\n  \"b\": 1,\n"));
}

#[test]
fn lexical_faults() {
    check(r#"["«261:\x»","«260:\u»12","«261:\é»"]"#);
    check("[\"«262:\t»\",«259:01»,«259:1.»,«516:-»,«516:tru»,«516:'a, b'»]");
    check("{«528:a»:1,«528:'b'»:2}");
    check("[1«257:/* 2]»");
    check("«516:hello» there world");
}

#[test]
fn duplicate_keys_are_compared_by_what_they_say() {
    check(r#"{"a":{"a":1,"b":1},"b":2,«520:"\u0061"»:3,«520:"a"»:4}"#);
    check(r#"{"//":1,"//":2}"#);
    let keys: String = (0..20_000).map(|n| format!("\"k{n}\":0,")).collect();
    check(&format!("{{{keys}«520:\"k7\"»:0}}"));
}

#[test]
fn nesting_is_analysed_up_to_the_limit() {
    let nest = |inner: &str| format!("{}{inner}{}", "[".repeat(1024), "]".repeat(1024));
    check(&nest("1"));
    // A bracket in a key's place is an error of its own, and not a key that lacks its value.
    check(&format!(r#"{}{{«513:[»"a":1}}{}"#, "[".repeat(1023), "]".repeat(1023)));
    check(&nest("«lsp_document_too_deep:[»[1 2]],1,[]"));
}

#[test]
fn the_dialect_follows_the_name() {
    check("«521:// c»\n[1«519:,» «521:/**/»]");
    check_in("a.JSONC", "// c\n[1«519:,»]");
    for name in ["tsconfig.base.json", "bun.lock", "x/.vscode/launch.json"] {
        check_in(name, "// c\n[1,]");
    }
    check_in("a.ndjson", "{}\r\n\r\n[1]\n{\"a\":«518:1»\n2 «0:3»\n{}");
    let severities = |name| ask(name, "[1,]", diagnostics)[0].severity;
    assert_eq!(["a.json", ".eslintrc.json"].map(severities), [Severity::Error, Severity::Warning]);
}

#[test]
fn lesser_faults_do_not_crowd_out_an_error() {
    let doc = document("a.json", &format!("{}[1 2]", "// c\n".repeat(100)));
    let found = list(5, |cx, out| Json::default().diagnostics(&doc, cx, out));
    assert_eq!(found[4].code, Some(DiagnosticCode::Number(514)));
}

#[test]
fn indentation_shows_which_bracket_is_unclosed() {
    let text = "{\n  \"a\": {\n    \"b\": {\n      \"c\": 1\n    ,\n    \"d\": 2\n  }\n}\n";
    let (span, _) = ask("a.json", text, diagnostics).remove(0).related.unwrap();
    assert!(text[..span.end].ends_with("\"b\": {"));
}
