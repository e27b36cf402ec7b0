//! A document that keeps making the server fail is set aside, and no other is.

use serde_json::{Value, json};

use crate::documents::about;
use crate::model::{Action, Editor, Model};

const BAD: &str = "file:///17.txt";
const SET_ASIDE: &str = "17.txt keeps making the language server fail";

/// Whether a message has just given the server a text with `POISON` in it.
fn is_poisoned(model: &Model, message: &Value) -> bool {
    let uri = message["params"]["textDocument"]["uri"].as_str().unwrap_or_default();
    model.texts.get(uri).is_some_and(|(_, text)| text.contains("POISON"))
}

/// Opens `count` documents at once, of which one is poisoned.
fn open_many(editor: &mut Editor, count: usize) {
    for uri in (10..10 + count).map(|n| format!("file:///{n}.txt")) {
        editor.open(&uri, if uri == BAD { "POISON" } else { "fine" });
    }
}

/// Waits until the user has been told `times` times that a document is set aside, and checks which.
#[track_caller]
fn wait_until_set_aside(editor: &mut Editor, times: usize) {
    let told = |editor: &Editor| {
        Vec::from_iter(editor.shown.iter().filter(|it| it.contains("keeps")).cloned())
    };
    while told(editor).len() < times {
        editor.receive();
    }
    assert!(told(editor).iter().all(|text| text.starts_with(SET_ASIDE)), "{:?}", editor.shown);
}

#[test]
fn a_text_that_fails_the_server_is_found_among_many() {
    // With diagnostics and without, at once and later, and by a crash or by the system's SIGKILL.
    let cases = [
        (Action::Crash, Action::Serve, 100),
        (Action::KillBefore, Action::Serve, 12),
        (Action::Crash, Action::ServeQuietly, 30),
        (Action::CrashSoon, Action::Serve, 12),
    ];
    let run = |(failure, otherwise, count)| {
        let mut editor = Editor::start(
            move |model, it| if is_poisoned(model, it) { failure } else { otherwise },
        );
        open_many(&mut editor, count);
        wait_until_set_aside(&mut editor, 1);
        editor.edit("file:///10.txt", Some(0..0), "still ");
        editor.edit(BAD, Some(0..0), "more ");
        editor.check_server(&[BAD]);
        let refused = editor.ask("textDocument/hover", about(BAD));
        assert_eq!(refused["error"]["data"]["code"], "guard_document_set_aside");
        editor.finish();
    };
    std::thread::scope(|scope| {
        cases.into_iter().for_each(|case| _ = scope.spawn(move || run(case)))
    });
}

#[test]
fn whole_text_is_tried_once_and_then_only_reopening_brings_it_back() {
    let mut editor =
        Editor::start(
            |model, it| if is_poisoned(model, it) { Action::Crash } else { Action::Serve },
        );
    editor.open("file:///other.txt", "fine");
    editor.open(BAD, "fine");
    editor.check_server(&[]);
    editor.edit(BAD, Some(0..0), "POISON");
    wait_until_set_aside(&mut editor, 1);
    editor.edit(BAD, None, "still POISON");
    wait_until_set_aside(&mut editor, 2);
    editor.edit(BAD, None, "POISON for good");
    editor.check_server(&[BAD]);
    editor.close(BAD);
    editor.open(BAD, "mended");
    editor.check_server(&[]);
    assert_eq!(editor.finish(), 4);
}

#[test]
fn a_request_that_keeps_failing_the_server_gets_its_document_set_aside() {
    let mut editor = Editor::start(|model, message| {
        let is_fatal = message["method"] == "textDocument/hover" && is_poisoned(model, message);
        if is_fatal { Action::Crash } else { Action::Serve }
    });
    open_many(&mut editor, 10);
    for _ in 0..3 {
        assert!(editor.ask("textDocument/hover", about("file:///10.txt"))["result"].is_object());
        assert_eq!(editor.ask("textDocument/hover", about(BAD))["error"]["code"], -32801);
    }
    wait_until_set_aside(&mut editor, 1);
    editor.check_server(&[BAD]);
    assert_eq!(editor.finish(), 3);
}

#[test]
fn crashes_that_no_document_causes_set_none_aside() {
    let mut editor =
        Editor::start(|_, it| if it["method"] == "crash" { Action::Crash } else { Action::Serve });
    editor.open(BAD, "fine");
    for _ in 0..5 {
        editor.edit(BAD, Some(0..0), "x");
        editor.check_server(&[]);
        assert_eq!(editor.ask("crash", json!({}))["error"]["code"], -32801);
    }
    editor.check_server(&[]);
    assert_eq!(editor.finish(), 5);
}
