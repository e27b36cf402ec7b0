//! The outline, folds, semantic tokens, quick fixes and `gowdk/tree`.

use serde_json::{Value, json};
use support::{Client, plimsoll, pulling};

use super::{at, orchard};

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// Nodes as `label(children)`.
fn nested(nodes: &Value, label: fn(&Value) -> String) -> String {
    let show = |node: &Value| match node.get("children") {
        Some(children) => format!("{}({})", label(node), nested(children, label)),
        None => label(node),
    };
    list(nodes).map(show).collect::<Vec<_>>().join(", ")
}

#[test]
fn outline_and_folds() {
    let workspace = orchard();
    let mut client = workspace.start(&[]);
    let mut outline = |name| {
        let buffer = workspace.open(&client, name);
        nested(&client.ask("documentSymbol", &buffer, json!({})), |it| {
            it["name"].as_str().unwrap().into()
        })
    };
    assert_eq!(
        outline("pages/harvest.page.gwdk"),
        "package pages, import, use ui, page harvest, route, layout, guard, title, store basket, \
         build(season, crates), act Record, api Totals, fragment Latest GET, view, style"
    );
    assert_eq!(
        outline("widgets/crate.cmp.gwdk"),
        "package widgets, component Crate, props(label, kilos), emits(picked), client(Heavy, Pick), view"
    );
    let buffer = client.open("a.gwdk", "// a\n// b\nview {\n<p>\na\n</p>\n<i>\n</i>\n}\n");
    let folds = client.ask("foldingRange", &buffer, json!({}));
    let mut lines: Vec<_> =
        list(&folds).map(|it| format!("{}-{}", it["startLine"], it["endLine"])).collect();
    lines.sort();
    assert_eq!(lines, ["0-1", "2-7", "3-4"]);
    client.finish();
}

#[test]
fn semantic_tokens() {
    let mut client = Client::spawn(plimsoll(&[]));
    let legend =
        client.initialize(pulling())["semanticTokensProvider"]["legend"]["tokenTypes"].take();
    let text = "// note\nroute \"/{id}\"\nact Save POST \"/\"\nview {\n  <Tag a=\"🍐{id}\" g:if={!b}>prose</Tag>\n}\n";
    let buffer = client.open("a.gwdk", text);
    let data: Vec<u64> = serde_json::from_value(
        client.ask("semanticTokens/full", &buffer, json!({}))["data"].take(),
    )
    .unwrap();
    let (mut line, mut column) = (0, 0);
    let tokens = data.chunks(5).map(|token| {
        (line, column) = (line + token[0], token[1] + if token[0] == 0 { column } else { 0 });
        let [start, end] =
            [column, column + token[2]].map(|at| json!({"line": line, "character": at}));
        let span = buffer.span(&json!({"start": start, "end": end}));
        format!("{}={}", &text[span], &legend[token[3] as usize].as_str().unwrap()[..3])
    });
    assert_eq!(
        tokens.collect::<Vec<_>>().join(" "),
        "// note=com route=dec \"/{=str id=var }\"=str act=key Save=fun POST=key \"/\"=str view=key {=ope \
         Tag=cla a=pro \"🍐{=str id=var }\"=str g:if=dec !=ope b=var Tag=cla }=ope"
    );
    let json = client.open("a.json", "{}");
    assert_eq!(client.ask("semanticTokens/full", &json, json!({})), Value::Null);
    client.finish();
}

#[test]
fn quick_fixes() {
    let workspace = orchard();
    let mut client = workspace.start(&[]);
    client.request("workspace/symbol", json!({"query": "?"}));
    for (before, after) in [
        ("t‸itel \"a\"\nview {\n}", "title \"a\"\nview {\n}"),
        ("act s‸ave {\n}\nview {\n}", "act Save POST \"/new\"\nview {\n}"),
        ("api I‸tems {\n}\nview {\n}", "api Items GET \"/api/items\"\nview {\n}"),
        ("view {\n<w‸.Sign />\n}", "use w \"widgets\"\n\nview {\n<w.Sign />\n}"),
        ("view {\n<T‸aly></Taly>\n}", "view {\n<Tally></Tally>\n}"),
        ("layout b‸ran\nview {\n}", "layout barn\nview {\n}"),
        ("view {\n<p g:i‸f={a}></p>\n}", "view {\n<p g:if={a} g:lane=\"client\"></p>\n}"),
    ] {
        let [before, after] = [before, after].map(|text| {
            format!("package pages\nroute \"/new\"\nguard public\n{text}").replace('\n', "\r\n")
        });
        let buffer = client.open(&workspace.uri("pages/new.page.gwdk"), before.replace('‸', ""));
        let position = &at(&buffer, &before)["position"];
        let actions = client.ask(
            "codeAction",
            &buffer,
            json!({"range": {"start": position, "end": position}}),
        );
        assert_eq!(buffer.with_edits(&actions[0]["edit"]["changes"][&buffer.uri]), after);
        client.close(&buffer);
    }
    client.finish();
}

#[test]
fn an_overlong_route_gets_no_fix_rather_than_another_route() {
    let mut client = Client::start(&[]);
    for (len, fixes) in [(1023, 1), (1024, 0)] {
        let text = format!("package a\nroute \"/{}\"\nact save {{\n}}\n", "r".repeat(len));
        let buffer = client.open("a.page.gwdk", text);
        let position = &at(&buffer, "act s‸ave")["position"];
        let range = json!({"range": {"start": position, "end": position}});
        assert_eq!(list(&client.ask("codeAction", &buffer, range)).count(), fixes);
        client.close(&buffer);
    }
    client.finish();
}

#[test]
fn the_tree_holds_the_open_files_that_parse() {
    let mut client = Client::start(&[]);
    client.open("a.gwdk", "package o\npage p\nroute \"/\"\nact A POST \"/\"\nview {\n<p g:query=\"a.B\">é<C /></p>\n}\n");
    client.open("b.cmp.gwdk", "package o\ncomponent C\nview {\n<C />\n}\n");
    client.open("c.gwdk", "package broken\nview {\n");
    let tree = client.request("gowdk/tree", Value::Null);
    assert_eq!(
        nested(&json!([tree["root"]]), |it| it["kind"].as_str().unwrap().into()),
        "program(package(page(route, endpoint, contract-reference, view(element(text, component-call))), component(view(component-call))))"
    );
    let call =
        &tree["root"]["children"][0]["children"][0]["children"][3]["children"][0]["children"][1];
    assert_eq!(call["span"]["start"], json!({"line": 6, "column": 19}));
    assert_eq!(
        tree["edges"][0],
        json!({"from": "view:page:o:p:0:1", "to": "component:o:C", "kind": "renders_component"})
    );
    assert_eq!(
        [&tree["version"], &tree["diagnostics"][0]["code"]],
        [&json!(1), &json!("component_composition_cycle")]
    );
    client.finish();
}
