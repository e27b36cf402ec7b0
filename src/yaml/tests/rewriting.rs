//! The formatter and the sorter.

use super::MAX_DEPTH;
use crate::limits::Cancel;
use crate::yaml::format::{Formatted, Layout, format};
use crate::yaml::sort::sort;
use crate::yaml::syntax::Bounds;

fn formatted(text: &str, indent: usize) -> String {
    let layout =
        Layout { indent, bracket_spacing: None, insert_final_newline: true, max_bytes: 1 << 20 };
    match format(text, layout, Bounds::with_max_depth(MAX_DEPTH), &Cancel::default()).unwrap() {
        Formatted::Changed(new) => new,
        _ => text.into(),
    }
}

#[track_caller]
fn check_format(text: &str, expected: &str) {
    assert_eq!(formatted(text, 2), expected);
    assert_eq!(formatted(&text.replace('\n', "\r\n"), 2), expected.replace('\n', "\r\n"));
}

#[track_caller]
fn check_sort(text: &str, expected: &str) {
    for line_break in ["\n", "\r\n"] {
        let text = text.replace('\n', line_break);
        let sorted = sort(&text, &str::cmp, Bounds::with_max_depth(MAX_DEPTH), &Cancel::default());
        assert_eq!(sorted.unwrap().unwrap_or(text), expected.replace('\n', line_break));
    }
}

#[test]
fn indentation_and_spacing_change() {
    check_format(
        "a:\n    b :   1  \n    c:\n         -   x\n         -   y: 1\n             z: 2",
        "a:\n  b: 1\n  c:\n    - x\n    - y: 1\n      z: 2\n",
    );
    check_format("a: [ 1,2 ,  {b:   c},{  d: e  }, [ ] ]\n", "a: [1, 2, {b: c}, { d: e }, []]\n");
    check_format("  a:   &x    !t   1\n  *x : 2\n", "a: &x !t 1\n*x : 2\n");
    check_format("?    - a\n:    b:   1\n", "? - a\n: b: 1\n");
    assert_eq!(formatted("a:\n  - b:\n      c: 1\n", 4), "a:\n    - b:\n          c: 1\n");
}

#[test]
fn lists_keep_their_way_of_indenting() {
    check_format("a:\n    b:\n    - x\n    c:\n        - y\n", "a:\n  b:\n  - x\n  c:\n    - y\n");
}

#[test]
fn comments_and_blank_lines_stay() {
    check_format(
        "# top\n\n\na:\n    # above\n    b: 1    # beside  \n    # below\n  \n# next\nc: 2\n",
        "# top\n\n\na:\n  # above\n  b: 1    # beside\n  # below\n\n# next\nc: 2\n",
    );
}

#[test]
fn scalars_move_and_keep_their_text() {
    check_format(
        "a:\n    b: |  # note\n        x  \n\n          y\n    c: 1\n",
        "a:\n  b: |  # note\n    x  \n\n      y\n  c: 1\n",
    );
    check_format("a:\n    b: >2\n        x\n      y\n", "a:\n  b: >2\n      x\n    y\n");
    check_format(
        "a:\n    b: 'x\n      y'\n    c: [\n      1,\n    ]\n",
        "a:\n  b: 'x\n    y'\n  c: [\n    1,\n  ]\n",
    );
    check_format("a:\n    b: |\n        x", "a:\n  b: |\n    x");
}

#[test]
fn placeholders_and_errors_are_left_alone() {
    check_format(
        "a:   {{ who }}\nb: [{{x}}, {{  y  }}]\n",
        "a: {{ who }}\nb: [{{x}}, {{  y  }}]\n",
    );
    check_format("a:   1\nb\n", "a:   1\nb\n");
}

#[test]
fn sorting_moves_entries_with_their_comments() {
    check_sort(
        "# top\nb: 1 # one\n\n# about a\na:\n  - z: |\n      text\n    y: {d: 1, c: 2}\n",
        "# top\n# about a\na:\n  - y: {c: 2, d: 1}\n    z: |\n      text\n\nb: 1 # one\n",
    );
    check_sort(
        "c: 1\nz: &z {x: 1}\na:\n  b: 1\n  <<: *z\n",
        "z: &z {x: 1}\na:\n  <<: *z\n  b: 1\nc: 1\n",
    );
    check_sort("b: 1\na: 2\n---\n? d\n: 1\n&k c:\n", "a: 2\nb: 1\n---\n&k c:\n? d\n: 1\n");
}

#[test]
fn an_empty_value_keeps_the_space_after_it() {
    check_format("a: !Select [ 0, !GetAZs  ]\n", "a: !Select [0, !GetAZs ]\n");
    check_format("a: {db:  , cache: }\nb: [ push: ]\n", "a: {db: , cache: }\nb: [push: ]\n");
    check_format("a: [!Foo , &b , *b , {c , d}, ? ]\n", "a: [!Foo , &b , *b, {c, d}, ? ]\n");
    check_sort("x: {b: 1, a: }\n", "x: {a: , b: 1}\n");
    check_sort("x: { b: !T , a: 1 }\n", "x: { a: 1, b: !T }\n");
    check_sort("x: {\n  b: 1,\n  a:\n}\n", "x: {\n  a: ,\n  b: 1\n}\n");
}

#[test]
fn comments_in_braces_move_with_their_entries() {
    check_sort(
        "x: {\n  b: 1, # about b\n  a: 2 # about a\n}\n",
        "x: {\n  a: 2, # about a\n  b: 1 # about b\n}\n",
    );
    check_sort(
        "x: {\n  # about b\n  b: 1,\n  a: 2, # about a\n    # more\n}\n",
        "x: {\n  a: 2, # about a\n    # more\n  # about b\n  b: 1,\n}\n",
    );
    check_sort(
        "x: {b: 1, # about b\n  # about a\n  a: 2}\n",
        "x: {\n  # about a\n  a: 2,\n  b: 1 # about b\n  }\n",
    );
}

#[test]
fn deeper_comments_and_suppressions_move_with_their_entries() {
    check_sort("b:\n  - x\n  # - y\n\na:\n  - z\n", "a:\n  - z\n\nb:\n  - x\n  # - y\n");
    check_sort("c:\n  x: 1\n  # y: 2\nb: 1\na: 2\n", "a: 2\nb: 1\nc:\n  x: 1\n  # y: 2\n");
    check_sort(
        "# $schema: s.json\n# plimsoll-disable\nb: 1\na: 2\n",
        "# $schema: s.json\na: 2\n# plimsoll-disable\nb: 1\n",
    );
}

#[test]
fn sorting_keeps_the_values_of_block_scalars() {
    check_sort("z: 1\ny:\n  d: 1\n  c: 2\nrun: |\n  x", "run: |-\n  x\ny:\n  c: 2\n  d: 1\nz: 1\n");
    check_sort("b: |\n  x\n   \na: 1", "a: 1\nb: |\n  x\n   \n");
    check_sort("b: |\n  x\na: 1", "a: 1\nb: |\n  x\n");
    check_sort("b: |+\n  x\n\n\na: 1\n", "a: 1\nb: |+\n  x\n\n\n");
    check_sort("q:\n  b: |+\n    x\n  a: 1\n\np: 1\n", "p: 1\nq:\n  a: 1\n  b: |+\n    x\n");
    check_sort("b: 1\n    \na: |\n  x\n", "a: |\n  x\n\nb: 1\n");
    check_sort("b: |\n  x\nc: 1\n  # old: 2\na: 1\n", "a: 1\nb: |\n  x\nc: 1\n  # old: 2\n");
    check_sort("b: |\n  x\n  \t\na: 1\n", "a: 1\nb: |\n  x\n  \t\n");
}
