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
    let sorted =
        sort(text, &str::cmp, Bounds::with_max_depth(MAX_DEPTH), &Cancel::default()).unwrap();
    assert_eq!(sorted.as_deref().unwrap_or(text), expected);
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
