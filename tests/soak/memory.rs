//! The formula for memory in `docs/limits.md`, and the inputs that come nearest to breaking it.

use plimsoll::Limits;
use serde_json::{Value, json};
use support::{Client, Workspace, after_shell, formatting_options, project};

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;

/// The most that a server holds.
fn formula(it: &Limits) -> usize {
    let schemas = 8 * it.max_loaded_schema_bytes + 4 * MIB;
    let worker = 24 * it.max_document_bytes
        + 80 * it.max_gwdk_bytes
        + 2 * schemas
        + 64 * it.max_schema_bytes
        + 3 * it.max_reply_bytes
        + 48 * KIB * it.max_results
        + 64 * it.max_tokens
        + KIB * it.max_message_values
        + 16 * MIB;
    let rows = [
        256 * MIB,
        24 * it.max_open_document_bytes,
        it.max_open_documents * (256 + it.max_diagnostics) * KIB,
        16 * it.max_message_bytes + KIB * it.max_message_values + 16 * it.max_queue_bytes,
        256 * KIB * it.max_pending_requests,
        2 * schemas + 512 * it.max_schema_bytes,
        80 * (it.max_open_gwdk_bytes + it.max_index_bytes),
        32 * KIB * it.max_index_files + 4 * KIB * it.max_index_entries,
        it.max_pending_requests.min(12) * worker,
    ];
    rows.iter().sum()
}

fn small() -> Limits {
    Limits {
        max_open_document_bytes: MIB,
        max_open_documents: 16,
        max_message_values: 10_000,
        max_queue_bytes: 64 * KIB,
        max_pending_requests: 2,
        max_diagnostics: 100,
        max_results: 100,
        max_tokens: 10_000,
        max_schema_bytes: 64 * KIB,
        max_loaded_schema_bytes: 256 * KIB,
        max_gwdk_bytes: 64 * KIB,
        max_open_gwdk_bytes: 128 * KIB,
        max_index_bytes: 128 * KIB,
        max_index_files: 100,
        max_index_entries: 1000,
        ..Limits::default().with_document_bytes(256 * KIB)
    }
}

#[test]
fn the_manual_has_the_formula_s_figures() {
    let manual = std::fs::read_to_string(project("docs/limits.md")).unwrap();
    let [most, least] = [Limits::default(), small()].map(|limits| formula(&limits).div_ceil(MIB));
    for figure in [format!("{} GiB", most.div_ceil(KIB)), format!("{least} MiB")] {
        assert!(manual.contains(&figure), "{figure}");
    }
}

/// `piece` again and again, with its number for `#`, to about `bytes`.
fn repeated(piece: &str, bytes: usize) -> String {
    let mut text = String::new();
    for number in 0.. {
        let piece = piece.replace('#', &format!("{number:x}"));
        if text.len() + piece.len() > bytes {
            break;
        }
        text += &piece;
    }
    text
}

/// Schemas that take the most for their text, once compiled and run.
fn costly_schemas(bytes: usize) -> [String; 6] {
    let all_of = |id: &str, piece: &str| {
        format!(r#"{{"$id":"x://a/{id}/","allOf":[{}{{}}]}}"#, repeated(piece, bytes))
    };
    let looks = format!(r#"{{"items":{{"pattern":"{}#"}}}},"#, r"(?!\\p{L}+x)".repeat(8));
    [
        all_of("", "{},"),
        all_of(&"x".repeat(1900), r##"{"$id":"#"},"##),
        all_of(&"x".repeat(1900), r##"{"$ref":"#"},"##),
        all_of("", r#"{"items":{"pattern":"\\s\\S\\w#"}},"#),
        all_of("", r#"{"items":{"pattern":"^(\\p{L}b?){1,12}#"}},"#),
        all_of("", &looks),
    ]
}

fn press_with_schemas(client: &mut Client, workspace: &Workspace, limits: &Limits) {
    let schemas = costly_schemas(limits.max_schema_bytes - 2 * KIB);
    for (number, schema) in schemas.iter().cycle().take(18).enumerate() {
        workspace.write(&format!("{number}.json"), schema);
        let entry = json!({"fileMatch": ["a.json"], "url": format!("{number}.json")});
        let unused = json!({"fileMatch": ["b"], "schema": {"title": "x".repeat(MIB)}});
        client.configure(json!({"json": {"schemas": [entry, unused]}}));
        let doc =
            client.open(&workspace.uri("a.json"), format!("[\"abc\"]{}", " ".repeat(100_000)));
        client.diagnostics(&doc);
    }
    let globs = (0..150).map(|number| format!("{}[!{number}].json", "?*".repeat(500)));
    let entry = json!({"fileMatch": Vec::from_iter(globs), "schema": {}});
    client.configure(json!({"json": {"schemas": [entry]}}));
    let doc = client.open(&workspace.uri("a.json"), "{}");
    client.diagnostics(&doc);
}

fn press_with_documents(client: &mut Client, workspace: &Workspace, limits: &Limits) {
    let deep = format!("{}\"{:9000}\"{},", "{\"\":".repeat(1000), "", ",\"a\":0}".repeat(1000));
    let json = format!("[{}0]", repeated(&deep, limits.max_document_bytes - 3));
    let room = limits.max_gwdk_bytes - 100;
    let component = format!("package a\ncomponent A\nclient {{\n{}\n}}\n", repeated("on{a}", room));
    let page = format!("package a\nview {{\n{}\n}}\n", repeated("<A#/>", room));
    (0..8).for_each(|number| workspace.write(&format!("disk{number}.page.gwdk"), &page));
    let mut ids = Vec::new();
    for (extension, text) in [("cmp.gwdk", &component), ("page.gwdk", &page), ("json", &json)] {
        for number in 0..5 {
            let mut doc = client.open(&workspace.uri(&format!("{number}.{extension}")), text);
            for feature in ["diagnostic", "formatting", "semanticTokens/full"] {
                let params = doc.params(json!({"options": formatting_options()}));
                ids.push(client.begin(&format!("textDocument/{feature}"), params));
                client.edit(&mut doc, 0..0, "");
            }
        }
    }
    ids.push(client.begin("json/validateAll", Value::Null));
    ids.push(client.begin("workspace/symbol", json!({"query": ""})));
    ids.into_iter().for_each(|id| drop(client.reply(id)));
}

fn press_with_messages(client: &mut Client, limits: &Limits) {
    let wide = json!(vec![json!({"": 0}); limits.max_message_values / 2 - 10]);
    let ids = Vec::from_iter((0..40).map(|_| client.begin("gowdk/tree", wide.clone())));
    ids.into_iter().for_each(|id| drop(client.reply(id)));
    for number in 0..1500 {
        client.open(&format!("untitled:{number:016000}.gwdk"), "");
    }
    let huge = " ".repeat(4 * limits.max_message_bytes);
    assert!(client.try_request("json/validateContent", json!({"content": huge})).is_err());
}

#[test]
fn no_input_takes_a_server_past_the_formula() {
    /// Addresses that are reserved and never touched: the program, and the stacks of its threads.
    const RESERVED: usize = 320 * MIB;
    let (limits, workspace) = (small(), Workspace::new(&[]));
    let changed = Limits::ALL.iter().filter(|it| (it.get)(&limits) != (it.get)(&Limits::default()));
    let own = changed.filter(|limit| !limit.flag.contains("argument"));
    let flags = Vec::from_iter(own.map(|it| format!("--{}={}", it.flag, (it.get)(&limits))));
    let command = crate::server(&Vec::from_iter(flags.iter().map(String::as_str)));
    let cap = format!("ulimit -v {}", (formula(&limits) + RESERVED) / KIB);
    let mut client = Client::spawn(after_shell(&cap, &command));
    client.initialize(workspace.pulling());

    press_with_schemas(&mut client, &workspace, &limits);
    press_with_documents(&mut client, &workspace, &limits);
    press_with_messages(&mut client, &limits);
    press_with_schemas(&mut client, &workspace, &limits);
    let refusals = client.status()["refusals"].take();
    for code in ["lsp_open_documents_too_large", "lsp_too_many_documents", "lsp_message_too_large"]
    {
        assert!(refusals.get(code).is_some(), "no {code} in {refusals}");
    }
    let peak = client.process.memory("VmHWM").unwrap();
    println!("{} MiB of {}", peak / MIB, formula(&limits) / MIB);
    assert!(peak <= formula(&limits));
    let log = client.hang_up().log;
    assert!(!log.contains("panic"), "{log:.2000}");
}

#[test]
fn what_many_branches_findings_or_edits_share_is_not_copied_for_each() {
    let constants: Value = (0..32).map(|at| (at.to_string(), json!({"const": at}))).collect();
    let tagged = json!({
        "anyOf": vec![json!({"$ref": "#/a"}); 8000],
        "a": {"allOf": vec![json!({"properties": constants}); 30]},
    });
    let needy = json!({"items": {"required": ["k".repeat(500_000)]}});
    let mut client = Client::start(&[]);
    for (schema, text, faults) in
        [(tagged, json!({}), 0), (needy, json!(vec![json!({}); 900]), 900)]
    {
        client
            .configure(json!({"json": {"schemas": [{"fileMatch": ["*.json"], "schema": schema}]}}));
        let doc = client.open("a.json", text.to_string());
        assert_eq!(client.diagnostics(&doc).len(), faults);
        client.close(&doc);
    }
    let uses = "<i>{p}</i>\n".repeat(5000);
    let doc = client.open(
        "c.cmp.gwdk",
        format!("package a\ncomponent C\nprops {{\np string\n}}\nview {{\n{uses}}}\n"),
    );
    let rename = json!({"position": {"line": 3, "character": 0}, "newName": "n".repeat(100_000)});
    let refusal = client.try_request("textDocument/rename", doc.params(rename)).unwrap_err();
    assert_eq!(refusal["data"]["code"], "lsp_reply_too_large");
    let peak = client.process.memory("VmHWM").unwrap() / MIB;
    assert!(peak < 128, "{peak} MiB");
}
