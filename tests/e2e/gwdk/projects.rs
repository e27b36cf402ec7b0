//! The faults that take several files to see, and how the index keeps up with them.

use plimsoll::lang::{Context, Document, Language};
use plimsoll::limits::Capped;
use plimsoll::text::Uri;
use serde_json::{Value, json};
use support::{Client, Workspace};

use super::{CONFIG, check_in, unmarked};

/// Checks that the files, which are all on disk, have just the diagnostics that they mark.
#[track_caller]
fn check(config: Option<&str>, files: &[(&str, String)]) {
    let workspace = Workspace::new(&[]);
    config.inspect(|fields| {
        workspace
            .write(CONFIG.0, format!("package app\nvar Config = gowdk.Config{{\n{fields}\n}}\n"))
    });
    files.iter().for_each(|(name, fixture)| workspace.write(name, unmarked(fixture)));
    let mut client = workspace.start(&[]);
    client.request("workspace/symbol", json!({"query": "?"}));
    files.iter().for_each(|(name, fixture)| check_in(&mut client, &workspace.uri(name), fixture));
    client.finish();
}

const ALL: Option<&str> = Some(r#"Source: gowdk.SourceConfig{Include: []string{"**/*.gwdk"}},"#);

fn page(route: &str, lines: &str, markup: &str) -> String {
    format!("package a\nroute \"{route}\"\nguard public\n{lines}\nview {{\n{markup}\n}}\n")
}

fn component(name: &str, lines: &str, markup: &str) -> String {
    format!("package a\ncomponent {name}\n{lines}\nview {{\n{markup}\n}}\n")
}

fn layout(parent: &str) -> String {
    format!("package a\nlayout {parent}\nview {{\n<slot />\n}}\n")
}

#[test]
fn a_page_at_a_fixed_route_clashes_only_with_a_rest_parameter() {
    let served = |route| page(route, "server {\n=> { a }\n}", "");
    check(
        ALL,
        &[
            ("item.page.gwdk", served("/shop/{item}")),
            ("cart.page.gwdk", served("/shop/cart")),
            ("any.page.gwdk", served("«ambiguous_dynamic_route /docs/{path...}»")),
            ("home.page.gwdk", served("«ambiguous_dynamic_route /docs/home»")),
            ("one.page.gwdk", served("«ambiguous_dynamic_route /a/{x}/c»")),
            ("two.page.gwdk", served("«ambiguous_dynamic_route /a/b/{y}»")),
        ],
    );
}

#[test]
fn clashes() {
    check(
        ALL,
        &[
            ("a.page.gwdk", page("«duplicate_route /a»", "page «duplicate_page_id x»", "")),
            ("b.page.gwdk", page("«duplicate_route /a»", "page «duplicate_page_id x»", "")),
            (
                "c.page.gwdk",
                page(
                    "«route_method_conflict /c»",
                    "api A PUT \"«ambiguous_dynamic_route /c/{x}»\"",
                    "",
                ),
            ),
            (
                "d.page.gwdk",
                page(
                    "/d",
                    "api B GET \"«route_method_conflict /c»\"\napi C PUT \"«ambiguous_dynamic_route /c/d»\"",
                    "",
                ),
            ),
            ("a.cmp.gwdk", component("«duplicate_component_name A»", "", "a")),
            ("b.cmp.gwdk", component("«duplicate_component_name A»", "", "b")),
            ("c.cmp.gwdk", component("«redundant_component_implementation C»", "", "same")),
            ("d.cmp.gwdk", component("«redundant_component_implementation D»", "", "  same")),
            (
                "e.cmp.gwdk",
                component("A", "", "e").replace("package a", "package «package_mismatch b»"),
            ),
            ("x/root.layout.gwdk", "«duplicate_layout_id package a»\nview {\n<slot />\n}".into()),
            ("y/root.layout.gwdk", "«duplicate_layout_id package a»\nview {\n<slot />\n}".into()),
        ],
    );
    let store = |scope| {
        format!(
            "import g \"g\"\nstore s g.T = New() persist \"«page_store_persist_scope_conflict {scope}»\""
        )
    };
    check(
        ALL,
        &[
            ("a.page.gwdk", page("/a", &store("local"), "")),
            ("b.page.gwdk", page("/b", &store("session"), "")),
        ],
    );
}

#[test]
fn unknown_names_and_cycles() {
    let uses = "use k \"kit\"\nuse z \"«unknown_gowdk_use_package none»\"\nlayout one, «unknown_layout_id gone»";
    let calls = "<k.Tag «unknown_component_prop lable»=\"a\" other /><k.«unknown_gowdk_component Tog»></k.Tog><«unknown_gowdk_component Tag» /><z.Any />";
    check(
        ALL,
        &[
            ("a.page.gwdk", page("/", uses, calls)),
            (
                "kit/tag.cmp.gwdk",
                component("Tag", "props {\nlabel string\n}", "a")
                    .replace("package a", "package kit"),
            ),
            ("one.layout.gwdk", layout("«cyclic_layout_reference two»")),
            ("two.layout.gwdk", layout("«cyclic_layout_reference one»")),
            ("three.layout.gwdk", layout("one")),
            (
                "b.cmp.gwdk",
                component(
                    "B",
                    "client {\nuse «unknown_component_store cart»\n}",
                    "<«component_composition_cycle C» />",
                ),
            ),
            ("c.cmp.gwdk", component("C", "", "<«component_composition_cycle B»></B>")),
        ],
    );
}

#[test]
fn files_that_are_not_surely_built_together_do_not_clash() {
    let apart = [
        ("x/a.page.gwdk", page("/", "", "")),
        ("y/b.page.gwdk", page("/", "layout gone", "<Gone />")),
    ];
    for config in [
        None,
        Some("AppName: \"a\", CSS: gowdk.CSSConfig{Include: []string{\"**/*.gwdk\"}},"),
        Some("Source: gowdk.SourceConfig{Include: []string{\"**/*.gwdk\"}, Exclude: skipped()},"),
        Some(
            "Source: gowdk.SourceConfig{Include: []string{\"**/*.gwdk\"}, Exclude: []string{`y/**`}},",
        ),
        Some(
            "Source: gowdk.SourceConfig{Include: []string{\n// \"y/*.gwdk\",\n\"./x/*.gwdk\", \"*.gwdk\"}},",
        ),
    ] {
        check(config, &apart);
    }
    let modules = r#"Modules: []gowdk.ModuleConfig{{Name: "x"}, {Name: "m", Source: gowdk.SourceConfig{Include: []string{"y/*"}}}},
        Build: gowdk.BuildConfig{Targets: []gowdk.Target{{Name: "t", Modules: []string{"x"}}}},"#;
    check(
        Some(modules),
        &[
            ("x/a.page.gwdk", page("/", "", "<B />")),
            ("y/b.page.gwdk", page("/", "layout «unknown_layout_id gone»", "")),
            ("y/b.cmp.gwdk", component("B", "", "b")),
        ],
    );
    check(ALL, &[("a.page.gwdk", page("/", "", "")), ("dist/b.page.gwdk", page("/", "", ""))]);

    let workspace = Workspace::new(&[
        CONFIG,
        ("in/gowdk.config.go", CONFIG.1),
        ("in/b.gwdk", &page("/", "", "")),
    ]);
    check_in(&mut workspace.start(&[]), &workspace.uri("a.gwdk"), &page("/", "", ""));
}

/// Waits until the server pushes just these codes for a file.
#[track_caller]
fn await_codes(client: &mut Client, uri: &str, codes: &[&str]) {
    loop {
        let pushed = client.expect("textDocument/publishDiagnostics");
        let found: Vec<&Value> =
            pushed["diagnostics"].as_array().unwrap().iter().map(|it| &it["code"]).collect();
        if pushed["uri"] == uri && found == codes {
            return;
        }
    }
}

#[test]
fn diagnostics_follow_other_files_with_no_watcher() {
    let workspace = Workspace::new(&[CONFIG, ("a.page.gwdk", &page("/", "", "<B />"))]);
    let mut client = Client::start_as(&[], json!({"rootUri": workspace.uri("")}));
    let uri = workspace.open(&client, "a.page.gwdk").uri;
    await_codes(&mut client, &uri, &["unknown_gowdk_component"]);
    workspace.write("deep/b.cmp.gwdk", component("B", "", "b"));
    await_codes(&mut client, &uri, &[]);

    let mut other = workspace.open(&client, "deep/b.cmp.gwdk");
    client.rewrite(&mut other, &component("C", "", "b"));
    await_codes(&mut client, &uri, &["unknown_gowdk_component"]);
    client.close(&other);
    await_codes(&mut client, &uri, &[]);

    std::fs::remove_dir_all(workspace.path("deep")).unwrap();
    await_codes(&mut client, &uri, &["unknown_gowdk_component"]);
    std::fs::remove_file(workspace.path(CONFIG.0)).unwrap();
    await_codes(&mut client, &uri, &[]);
}

#[test]
fn a_client_that_watches_is_asked_to_and_is_told_to_pull_again() {
    let workspace = Workspace::new(&[CONFIG, ("a.page.gwdk", &page("/", "", ""))]);
    let mut params = workspace.pulling();
    params["capabilities"]["workspace"] = json!({
        "didChangeWatchedFiles": {"dynamicRegistration": true},
        "diagnostics": {"refreshSupport": true},
    });
    let mut client = Client::start_as(&[], params);
    client.expects_refreshes = true;
    let watchers = client.answer("client/registerCapability", Value::Null)["registrations"][0]["registerOptions"]["watchers"].take();
    assert!(watchers.as_array().unwrap().contains(&json!({"globPattern": "**/*.gwdk"})));
    let buffer = workspace.open(&client, "a.page.gwdk");
    assert!(client.diagnostics(&buffer).is_empty());

    workspace.write("b.page.gwdk", page("/", "", ""));
    let changes = json!([{"uri": workspace.uri("b.page.gwdk"), "type": 1}]);
    client.notify("workspace/didChangeWatchedFiles", json!({"changes": changes}));
    client.answer("workspace/diagnostic/refresh", Value::Null);
    assert_eq!(client.diagnostics(&buffer)[0]["code"], "duplicate_route");
}

#[test]
fn files_that_wait_to_be_analysed_cause_no_false_fault_and_count_in_the_end() {
    let workspace = Workspace::new(&[CONFIG]);
    let mut client = Client::start_as(&[], json!({"rootUri": workspace.uri("")}));
    let mut buffer = client.open(&workspace.uri("a.page.gwdk"), page("/", "", ""));
    client.request("workspace/symbol", json!({"query": "?"}));
    let comments = format!("//{:998}\n", "").repeat(1100);
    client.open(&workspace.uri("b.cmp.gwdk"), component("B", &comments, "b"));
    client.open(&workspace.uri("c.page.gwdk"), page("/c", &comments, ""));
    client.rewrite(&mut buffer, &page("/", "", "<B />"));
    assert!(client.diagnostics(&buffer).is_empty());
    client.rewrite(&mut buffer, &page("/c", "", "<B />"));
    await_codes(&mut client, &buffer.uri, &["duplicate_route"]);
}

#[test]
fn folders_can_come_and_go() {
    let workspace = Workspace::new(&[("b.cmp.gwdk", &component("B", "", "b"))]);
    let mut client = Client::start(&[]);
    for (change, symbols) in [("added", 1), ("removed", 0)] {
        let event = json!({change: [{"uri": workspace.uri(""), "name": "a"}]});
        client.notify("workspace/didChangeWorkspaceFolders", json!({"event": event}));
        assert_eq!(
            client.request("workspace/symbol", json!({"query": ""})).as_array().unwrap().len(),
            symbols
        );
    }
    client.finish();
}

#[test]
fn without_an_editor_the_first_answer_is_the_settled_one() {
    let language = plimsoll::workspace::gwdk::language();
    let text = page("/", "", "");
    for _project in 0..2 {
        let workspace = Workspace::new(&[CONFIG, ("x/a.gwdk", &text), ("y/b.gwdk", &text)]);
        let doc = Document::new(
            Uri::from_file_path(&workspace.path("x/a.gwdk")),
            "",
            text.as_str().into(),
        );
        let mut found = Capped::new(9);
        language.diagnostics(&doc, &Context::default(), &mut found).unwrap();
        assert_eq!(found.items()[0].message, "This is also the route of y/b.gwdk.");
    }
}
