//! The JSON that scalars, tags, aliases and merges become, and the way back to the source.

use std::sync::Arc;

use super::{MAX_DEPTH, lower, lower_with};
use crate::limits::Cancel;
use crate::text::{ChangeSet, Splice, Text};
use crate::values::SourceMap;
use crate::yaml::lower::{CustomTag, Lowered, Options, SourceLookup};
use crate::yaml::syntax::ErrorKind;

/// `json` has `'` for `"`.
#[track_caller]
fn check(text: &str, json: &str) {
    assert_eq!(lower(text), (json.replace('\'', "\""), Vec::new()), "{text}");
}

#[test]
fn plain_scalars_follow_the_version() {
    let all = "[yes, Off, ~, TRUE, 010, 0o10, 0x1F, 1_000, 1:30, 1e3, +.5, 3.10, 1.2.3, 2001-12-14, -.inf]";
    check(
        all,
        "['yes','Off',null,true,10,8,31,'1_000','1:30',1e3,0.5,3.10,'1.2.3','2001-12-14',-1e999]",
    );
    let old =
        "[true,false,null,true,8,'0o10',31,1000,90,'1e3',0.5,3.10,'1.2.3','2001-12-14',-1e999]";
    check(&format!("%YAML 1.1\n---\n{all}\n---\nyes"), &format!("{old}\n'yes'"));
    check("%YAML 1.1\n---\non: 1", "{'on':1}");
}

#[test]
fn each_document_may_start_with_a_byte_order_mark() {
    check("\u{FEFF}a: 1\r\nb: 2\r\n\u{FEFF}---\r\nc: 3", "{'a':1,'b':2}\n{'c':3}");
}

#[test]
fn a_leading_zero_is_octal_in_kubernetes() {
    check(
        "apiVersion: v1\nmode: 0644\nn: 0\nx: 089\n---\nmode: 0644",
        "{'apiVersion':'v1','mode':420,'n':0,'x':89}\n{'mode':644}",
    );
}

#[test]
fn tags_decide_the_type_or_leave_it_unknown() {
    check(
        "[!!str 1, !!int '2', !!float 3, ! 4, !Ref x, !If [a, {b: c}], 5]",
        "['1',2,3,'4',?,?,5]",
    );
    assert_eq!(lower("!!int x").1[0].kind, ErrorKind::TagMismatch);
    let custom_tags = ["!Ref scalar:string", "!If sequence:number"]
        .map(|tag| CustomTag::parse(tag).unwrap())
        .into();
    assert_eq!(
        lower_with("[!Ref 1, !If [a], !If b]", Options { custom_tags, ..Options::new(MAX_DEPTH) })
            .0,
        r#"["1",0,?]"#
    );
}

#[test]
fn own_keys_win_over_merged_ones_and_earlier_merges_over_later() {
    let anchors = "- &a {x: 1, y: 1}\n- &b {y: 2, z: 2}\n";
    let check = |text, json| {
        check(&format!("{anchors}{text}"), &format!("[{{'x':1,'y':1}},{{'y':2,'z':2}},{json}]"))
    };
    check("- <<: *a\n  x: 0", "{'x':0,'y':1}");
    check("- <<: [*a, *b]", "{'x':1,'y':1,'z':2}");
    check("- <<: *b\n  <<: *a", "{'y':2,'z':2,'x':1}");
    check("- <<: &c\n    w: 1\n    <<: *b\n- *c", "{'w':1,'y':2,'z':2},{'w':1,'y':2,'z':2}");
    check("- '<<': *a", "{'<<':{'x':1,'y':1}}");
    check("- <<: !include more.yaml\n  x: 1", "?");
}

#[test]
fn nested_aliases_stop_at_the_budget() {
    let level = |at: usize| format!("l{at}: &l{at} [{}]\n", format!("*l{}, ", at - 1).repeat(9));
    let text =
        String::from("l0: &l0 laugh\n") + &(1..40).map(level).collect::<String>() + "after: 1\n";
    let (json, errors) = lower(&text);
    assert!(json.len() < 5 << 20 && json.ends_with(r#""after":1}"#), "{}", json.len());
    assert_eq!(lower("&self [*self]").0, "[?]");
    assert_eq!(errors.iter().map(|error| error.kind).collect::<Vec<_>>(), [ErrorKind::NotExpanded]);
}

#[test]
fn a_copied_value_maps_to_where_it_is_written() {
    let filler = "# A comment.\n".repeat(10_000);
    let source = format!("a: &a {{port: wrong}}\n{filler}b: &b\n  <<: *a\n{filler}c: [*b]\n");
    let text = Text::from(&*source);
    let lowered =
        Lowered::build(&text, Arc::new(Options::new(MAX_DEPTH)), &Cancel::default()).unwrap();
    let json = lowered.json.to_string();
    let lookup = SourceLookup::new(lowered.into(), &text);
    let origins = json
        .match_indices("\"wrong\"")
        .map(|(at, found)| lookup.origin(at..at + found.len()).unwrap());
    let written = origins.map(|origin| (origin.span, origin.alias.map(|alias| &source[alias])));
    assert_eq!(
        written.collect::<Vec<_>>(),
        [(13..18, None), (13..18, Some("*a")), (13..18, Some("*b"))]
    );
}

#[test]
fn a_keystroke_changes_only_its_own_json() {
    let source = String::from("- &a {x: 1}\n") + &"- name: some text\n  uses: *a\n".repeat(20_000);
    let mut text = Text::from(&*source);
    let lowered =
        Lowered::build(&text, Arc::new(Options::new(MAX_DEPTH)), &Cancel::default()).unwrap();
    let start = source.rfind("some").unwrap();
    text.replace(start..start, &"x".into());
    let changes = ChangeSet::from_iter([Splice { start, removed: 0, inserted: 1 }]);
    let (updated, changes) = lowered.updated(&text, &changes, &Cancel::default()).unwrap();
    let start = updated.json.to_string().find("xsome").unwrap();
    assert_eq!(changes.splices(), [Splice { start, removed: 0, inserted: 1 }]);
}
