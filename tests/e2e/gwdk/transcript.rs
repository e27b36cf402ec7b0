//! One sitting at the application, from `initialize` to `exit`, with every message accounted for.

use serde_json::json;
use support::{Client, formatting_options, plimsoll};

use super::{at, orchard, shown};

#[test]
fn a_component_is_added_to_a_page() {
    let workspace = orchard();
    let mut client = Client::spawn(plimsoll(&[]));
    let capabilities = client.initialize(json!({"rootUri": workspace.uri(""), "capabilities": {}}));
    assert!(
        capabilities["completionProvider"]["triggerCharacters"]
            .as_array()
            .unwrap()
            .contains(&json!("<"))
    );
    assert_eq!(capabilities["renameProvider"], true);
    assert_eq!(
        client.request("workspace/symbol", json!({"query": "Sign"}))[0]["containerName"],
        "widgets"
    );

    let mut page = workspace.open(&client, "pages/harvest.page.gwdk");
    let pushed = |client: &mut Client| {
        client.expect("textDocument/publishDiagnostics")["diagnostics"].take()
    };
    assert_eq!(pushed(&mut client), json!([]));

    let end = page.text.find("  </main>").unwrap();
    client.edit(&mut page, end..end, "<ui.Sing />\n");
    let fault = pushed(&mut client)[0].take();
    assert_eq!(
        fault["message"],
        "The package `widgets` has no component `Sing`. Did you mean `Sign`?"
    );
    assert_eq!(&page.text[page.span(&fault["range"])], "Sing");

    let list = client.ask("completion", &page, at(&page, "<ui.Si‸ng"));
    let sign =
        list["items"].as_array().unwrap().iter().find(|it| it["label"] == "ui.Sign").unwrap();
    let span = page.span(&sign["textEdit"]["range"]);
    client.edit(&mut page, span, sign["textEdit"]["newText"].as_str().unwrap());
    assert_eq!(pushed(&mut client), json!([]));

    let hover = client.ask("hover", &page, at(&page, "<ui.S‸ign"))["contents"].take();
    assert_eq!(
        hover["value"],
        "component Sign\n\ncomponent, in sign.cmp.gwdk\n\nProps: label string"
    );
    let definition = client.ask("definition", &page, at(&page, "<ui.S‸ign"));
    assert_eq!(shown(&workspace, &definition), ["sign: component [Sign]"]);
    assert_eq!(
        client.formatted(&page, formatting_options()),
        page.text.replace("<ui.Sign", "    <ui.Sign")
    );

    client.close(&page);
    assert_eq!(pushed(&mut client), json!([]));
    client.finish();
}
