//! Servers that are killed at every point of a seeded exchange, against a model of the documents.

use serde_json::json;

use crate::documents::about;
use crate::model::{Action, Editor};

const STEPS: usize = 16;
/// The messages that a server gets before the steps.
const HANDSHAKE: usize = 2;

/// Runs an exchange in which the first server is killed at its message number `point`.
fn run(seed: u64, point: usize, kill: Action) {
    let mut rng = fastrand::Rng::with_seed(seed);
    // The next servers die early, so mostly within the replay.
    let mut kills = vec![(point, kill)];
    let later = (0..rng.usize(..3)).map(|_| (rng.usize(1..=7), Action::KillBefore));
    kills.extend(Vec::from_iter(later));
    // With diagnostics, three kills at one document would rightly get it set aside.
    let is_quiet = kills.len() == 3;
    let mut editor = Editor::start(move |model, message| match kills.get(model.number) {
        // The editor waits for its last request, and could not tell that a kill was still to come.
        Some(&(point, kill)) if model.count == point && message["method"] != "state" => {
            if is_quiet { Action::KillBefore } else { kill }
        }
        _ if is_quiet => Action::ServeQuietly,
        _ => Action::Serve,
    });
    for step in 0..STEPS {
        let uri = &format!("file:///{}", rng.usize(..3));
        let len = editor.texts.get(uri).map(|(_, text)| text.len());
        match (len, rng.usize(..10)) {
            (None, _) => editor.open(uri, "text"),
            (_, 0) => editor.close(uri),
            (_, 1) => editor.edit(uri, None, &format!("whole {step}")),
            (_, 2) => {
                editor.settings = step.into();
                editor.notify("workspace/didChangeConfiguration", json!({"settings": step}));
            }
            (_, 3) => _ = editor.request("textDocument/hover", about(uri)),
            (_, 4) => _ = editor.ask("textDocument/hover", about(uri)),
            (Some(len), _) => {
                let start = rng.usize(..=len);
                editor.edit(uri, Some(start..rng.usize(start..=len)), &format!("<{step}>"));
            }
        }
        // Some edits come before the guard knows of the kill, some while it restarts, and some after.
        std::thread::sleep(std::time::Duration::from_millis([0, 0, 1, 8][rng.usize(..4)]));
    }
    editor.check_server(&[]);
    assert!(editor.finish() > 0);
}

#[test]
fn no_edit_is_lost_or_repeated_and_every_request_gets_one_answer() {
    let rounds = std::env::var("PLIMSOLL_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap());
    let run_all = |kill: Action, offset: u64| {
        for seed in 0..rounds * (HANDSHAKE + STEPS) as u64 {
            let (seed, point) = (2 * seed + offset, 1 + seed as usize % (HANDSHAKE + STEPS));
            println!("seed {seed}: {kill:?} message {point}");
            run(seed, point, kill);
        }
    };
    std::thread::scope(|scope| {
        scope.spawn(|| run_all(Action::KillBefore, 0));
        scope.spawn(|| run_all(Action::KillAfter, 1));
    });
}
