//! Completion. Each case is a text with a cursor, the labels that it must offer, and after a `-`
//! those that it must not.

use serde_json::{Value, json};
use support::Client;

use super::{at, orchard};

#[track_caller]
fn check(name: &str, frame: &str, cases: &[(&str, &str)]) {
    let workspace = orchard();
    let mut client = workspace.start(&[]);
    client.request("workspace/symbol", json!({"query": "?"}));
    for (case, expected) in cases {
        let fixture = frame.replace('…', case);
        let buffer = client.open(&workspace.uri(name), fixture.replace('‸', ""));
        let list = client.ask("completion", &buffer, at(&buffer, &fixture));
        let labels: Vec<_> = list["items"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["label"].as_str().unwrap())
            .collect();
        assert_eq!(labels.is_empty(), expected.is_empty(), "{case}: {labels:?}");
        for word in expected.split_whitespace() {
            let label = word.trim_start_matches('-');
            assert_eq!(labels.contains(&label), label == word, "{case}: {word} in {labels:?}");
        }
        client.close(&buffer);
    }
    client.finish();
}

#[test]
fn top_level() {
    check(
        "pages/new.page.gwdk",
        "package pages\nuse ui \"widgets\"\nroute \"/n\"\n…\nview {\n}\n",
        &[
            ("‸", "title act build server -component -emits -div -g:if"),
            ("ti‸", "title"),
            ("title ‸", ""),
            ("// ‸", ""),
            ("layout ‸", "barn -title"),
            ("guard public, ‸", "public role: role:keeper"),
            ("use w \"‸", "widgets -pages"),
            ("api Get ‸", "GET DELETE"),
            ("act Save ‸", "POST -GET"),
            ("api Get GET \"/{id:‸", "int uint64"),
            ("store s a.T = a.New() ‸", "persist"),
            ("store s a.T = a.New() persist ‸", "local session"),
            ("go ‸", "server client"),
        ],
    );
    check(
        "widgets/new.cmp.gwdk",
        "package widgets\n…",
        &[("‸", "component props emits client -route"), ("props {\n  a ‸\n}", "string bool")],
    );
}

#[test]
fn markup() {
    let page = "package pages\nuse ui \"widgets\"\nroute \"/n/{id}\"\nact Save POST \"/n\"\napi Get GET \"/g\"\n\
        server {\n  => { rows, owner.name }\n}\nview {\n  <main id=\"top\">\n    …\n  </main>\n}\n";
    check(
        "pages/new.page.gwdk",
        page,
        &[
            ("<‸", "div Tally ui.Crate ui.Sign -Crate -route"),
            ("<ui.C‸ />", "ui.Crate"),
            ("<p>a</‸", "p -main"),
            ("prose ‸", ""),
            ("<ui.Crate ‸", "label kilos g:on:picked g:if -href"),
            ("<ui.Crate label=\"a\" ‸/>", "kilos -label"),
            ("<form ‸></form>", "action g:post g:on:submit aria-label -g:bind:value -g:event"),
            ("<input g:‸ />", "g:bind:value g:if -g:post"),
            ("<p g:on:click.‸></p>", "prevent debounce"),
            ("<form g:post={‸}></form>", "Save -Get -Record"),
            ("<form g:post={‸", "Save"),
            ("<form g:target=\"‸\" g:swap=\"\"></form>", "#top"),
            ("<form g:swap=\"‸\"></form>", "innerHTML outerHTML"),
            ("<p g:lane=\"‸\"></p>", "server client"),
            ("<a href=\"‸\"></a>", "/harvest"),
            ("<p role=\"‸\"></p>", "dialog"),
            ("{‸}", "rows owner.name id -len"),
            ("{owner.‸", "name -rows"),
            ("<p title=\"a {‸}\"></p>", "rows"),
            ("{param(\"‸\")}", "id -rows"),
            ("<p g:for={row in rows}>{‸}</p>", "row rows"),
            ("<p g:for={row in rows}></p>{‸}", "rows -row"),
        ],
    );
}

#[test]
fn client_code() {
    let component = "package pages\nimport s \"example.com/orchard/state\"\ncomponent New\nstate s.Basket = s.NewBasket()\n\
        props {\n  label string\n}\nemits {\n  done()\n}\nclient {\n  ref box HTMLElement\n  fn Go(step int) {\n  }\n…\n}\n";
    check(
        "pages/new.cmp.gwdk",
        component,
        &[
            ("‸", "fn computed effect -label"),
            ("use ‸", "basket"),
            (
                "fn A(a int) {\n  let b int = 1\n  ‸\n}",
                "a b label Go Count Picks emit append -step -ID",
            ),
            ("fn A() {\n  Count = ‸\n}", "label len -emit -append"),
            ("fn A() {\n  emit ‸\n}", "done -label"),
            ("fn A() {\n  box.‸\n}", "Focus"),
            ("fn A() {\n  Note = \"a ‸\"\n}", ""),
            ("}\nview {\n<p g:on:click={‸}></p>", "Go event label"),
            ("}\nview {\n<p g:on:input={Note = event.‸}></p>", "value key"),
            ("}\nview {\n<p g:ref={‸}></p>", "box -label"),
        ],
    );
}

#[test]
fn snippets_go_only_to_clients_that_have_them() {
    for (has_snippets, text) in [(true, "view {\n\t$0\n}"), (false, "view")] {
        let item = json!({"snippetSupport": has_snippets});
        let capabilities = json!({"textDocument": {"diagnostic": {}, "completion": {"completionItem": item}},
            "workspace": {"diagnostics": {"refreshSupport": true}}});
        let mut client = Client::start_as(&[], json!({"capabilities": capabilities}));
        let buffer = client.open("a.gwdk", "package a\nvie");
        let list = client.ask("completion", &buffer, at(&buffer, "vie‸"));
        let view =
            list["items"].as_array().unwrap().iter().find(|it| it["label"] == "view").unwrap();
        assert_eq!(view["textEdit"], json!({"range": buffer.range(10..13), "newText": text}));
        assert_eq!(view["insertTextFormat"], if has_snippets { json!(2) } else { Value::Null });
        client.finish();
    }
}
