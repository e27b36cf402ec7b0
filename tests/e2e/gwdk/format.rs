//! Formatting.

use support::{Client, files_under, formatting_options};

use super::orchard;

/// Checks that `text` becomes `expected` and then stays so, with either line ending.
#[track_caller]
fn check(text: &str, expected: &str) {
    let mut client = Client::start(&[]);
    for ending in ["\n", "\r\n"] {
        for text in [text, expected] {
            let buffer = client.open("a.gwdk", text.replace('\n', ending));
            assert_eq!(
                client.formatted(&buffer, formatting_options()),
                expected.replace('\n', ending)
            );
            client.close(&buffer);
        }
    }
    client.finish();
}

/// Checks that a text is made again from its lines alone.
#[track_caller]
fn check_restores(expected: &str) {
    check(
        &expected.lines().map(|line| format!(" {}\t\n", line.trim())).collect::<String>(),
        expected,
    );
}

#[test]
fn the_application_is_restored_from_its_bare_lines() {
    let workspace = orchard();
    for path in files_under(&workspace.path(""), "gwdk") {
        check_restores(&workspace.read(path.to_str().unwrap()));
    }
}

#[test]
fn blank_lines_collapse_and_leave_metadata() {
    check(
        "\u{FEFF}\n\npackage a\n\n\nroute \"/\"\n\ntitle \"a\"\n\nview {\ntitle page\n\n\nimage here\n}\n\n",
        "\u{FEFF}package a\n\nroute \"/\"\ntitle \"a\"\n\nview {\n  title page\n\n  image here\n}\n",
    );
}

#[test]
fn tags_over_several_lines_are_laid_out_as_gowdk_does() {
    check_restores(
        "view {\n  <div>\n    <a\n      href=\"/\"\n      title={f(\n        a)}>\n      text\n    </a>\n    <img\n      alt=\"\"\n    />\n  </div>\n}\n",
    );
    check_restores(
        "view {\n  <div>\n  {#await fetchJSON[T](u)}\n  <p>a</p>\n  {:then v}\n  {/await}\n  </div>\n}\n",
    );
    check_restores("fragment F GET \"/f\" \"#f\" {\n  <ul>\n  <li>a</li>\n  </ul>\n}\n");
}

#[test]
fn faulty_markup_is_laid_out_by_counting_tags() {
    check_restores(
        "view {\n  <div a=\">\">\n    <br>\n    <!-- <b> -->\n    <p>a</p><i>\n      b\n  </i></div>\n}\n",
    );
}

#[test]
fn content_keeps_its_whitespace() {
    check(
        "view {\n<div>\n<pre> \n a \n\n\n\t<b>b</b>\n </pre>\n<textarea>\nc\n</textarea>\n</div>\n}\n",
        "view {\n  <div>\n    <pre> \n a \n\n\n\t<b>b</b>\n </pre>\n    <textarea>\nc\n</textarea>\n  </div>\n}\n",
    );
    check(
        "go {\nvar a = ` \n\n\n{ x \n`\nvar b = 1\n}\njs {\nf(\"a\\\n b\")\n}\n",
        "go {\n  var a = ` \n\n\n{ x \n`\n  var b = 1\n}\njs {\n  f(\"a\\\n b\")\n}\n",
    );
}

#[test]
fn prose_and_urls_derail_nothing() {
    check_restores(
        "view {\n  <p>\n    Use /* or ` or { freely, it's fine\n  </p>\n}\n\
         style {\n  a { background: url(http://a/b); }\n  b {\n    top: 0;\n  }\n}\n",
    );
}

#[test]
fn a_file_whose_blocks_are_unclear_is_left_alone() {
    for text in ["view {\n<p>a</p>\nstyle {\n}\n", "view {\n<pre>\n}\n      a\n</pre>\n}\n"] {
        check(text, text);
    }
}

#[test]
fn a_template_inside_a_template_is_text_too() {
    let text =
        "js {\n  const t = `${xs.map(x => `\n      a ${x}\n\n\n   b`)}`;\n  f({\n    t\n  })\n}\n";
    check(text, text);
}

#[test]
fn a_stray_character_is_not_made_a_byte_order_mark() {
    let text = "\n\u{FEFF}\npackage a\n";
    check(text, text);
}

#[test]
fn a_blank_at_a_line_s_end_does_not_carry_an_open_brace_on() {
    check("view {\n<p a={x\n<p b={y \n<}i>\n}\n", "view {\n  <p a={x\n  <p b={y\n  <}i>\n}\n");
}
