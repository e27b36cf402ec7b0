//! Hover, definitions, references, renaming and workspace symbols, in the application.

use serde_json::{Value, json};
use support::{Buffer, Client, Encoding, Workspace};

use super::{at, orchard, shown};

const HARVEST: &str = "pages/harvest.page.gwdk";
const TALLY: &str = "pages/tally.cmp.gwdk";
const CRATE: &str = "widgets/crate.cmp.gwdk";

/// Starts an editor that can move files, and makes one request in a file.
#[track_caller]
fn ask(
    workspace: &Workspace,
    feature: &str,
    name: &str,
    place: &str,
    more: Value,
) -> Result<Value, Value> {
    let mut params = workspace.pulling();
    params["capabilities"]["workspace"] =
        json!({"workspaceEdit": {"documentChanges": true, "resourceOperations": ["rename"]}});
    params["capabilities"]["textDocument"]["hover"] = json!({"contentFormat": ["markdown"]});
    ask_in(&mut Client::start_as(&[], params), workspace, feature, name, place, more)
}

#[track_caller]
fn ask_in(
    client: &mut Client,
    workspace: &Workspace,
    feature: &str,
    name: &str,
    place: &str,
    mut more: Value,
) -> Result<Value, Value> {
    let buffer = workspace.open(client, name);
    client.request("workspace/symbol", json!({"query": "?"}));
    more["position"] = at(&buffer, place)["position"].take();
    client.try_request(&format!("textDocument/{feature}"), buffer.params(more))
}

#[test]
fn definitions() {
    let workspace = orchard();
    for (name, place, expected) in [
        (HARVEST, "<ui.Cr‸ate", &["crate: component [Crate]"][..]),
        (HARVEST, "<u‸i.Crate", &["harvest: use [ui] \"widg"]),
        (HARVEST, "l‸abel=", &["crate: [label] strin"]),
        (HARVEST, "layout b‸arn", &["barn: []packag"]),
        (HARVEST, "{s‸eason}", &["harvest: { [season]: \"aut"]),
        (HARVEST, "{R‸ecord}", &["harvest: act [Record] POST ", "handlers: func [Record](w htt"]),
        (HARVEST, "act R‸ecord", &["handlers: func [Record](w htt"]),
        (HARVEST, "state.B‸asket", &["state: type [Basket] struc"]),
        (HARVEST, "A C‸rate has", &[]),
        (TALLY, "use b‸asket", &["harvest: store [basket] state"]),
        (TALLY, "g:on:p‸icked", &["crate: [picked](amoun"]),
        (TALLY, "{A‸dd(", &["tally: fn [Add](amoun"]),
        (TALLY, "{p‸ick.Kind}", &["tally: g:for={[pick], i in"]),
        (TALLY, "{N‸ote}", &["state: [Note]  stri"]),
    ] {
        let found = ask(&workspace, "definition", name, place, json!({})).unwrap();
        assert_eq!(shown(&workspace, &found), expected, "{place}");
    }
}

#[test]
fn an_open_go_file_counts_before_the_one_on_disk() {
    let workspace = orchard();
    let mut client = workspace.start(&[]);
    let go = client.open(&workspace.uri("pages/handlers.go"), "package pages\nfunc Totals() {}\n");
    let found = ask_in(&mut client, &workspace, "definition", HARVEST, "api T‸otals", json!({}));
    assert_eq!(found.unwrap(), json!([{"uri": go.uri, "range": go.range(19..25)}]));
}

#[test]
fn references_go_by_meaning() {
    let workspace = orchard();
    for (name, place, declarations, expected) in [
        (
            CRATE,
            "l‸abel string",
            true,
            &[
                "crate: [label] strin",
                "crate: <h3>{[label]}</h3>",
                "harvest: <ui.Crate [label]=\"Pear",
                "tally: <ui.Crate [label]={Note",
            ][..],
        ),
        (
            CRATE,
            "component C‸rate",
            false,
            &["harvest: <ui.[Crate] label", "tally: <ui.[Crate] label"],
        ),
        (HARVEST, "act R‸ecord", false, &["harvest: g:post={[Record]} g:ta"]),
        (HARVEST, "layout b‸arn", false, &["harvest: layout [barn]", "grove: layout [barn]"]),
        (TALLY, "(a‸mount int", false, &["tally: + [amount]"]),
    ] {
        let context = json!({"context": {"includeDeclaration": declarations}});
        let found = ask(&workspace, "references", name, place, context).unwrap();
        assert_eq!(shown(&workspace, &found), expected, "{place}");
    }
}

#[test]
fn hover() {
    let workspace = orchard();
    for (name, place, expected) in [
        (
            HARVEST,
            "<ui.C‸rate",
            "`component Crate`\n\ncomponent, in `crate.cmp.gwdk`\n\nA box of fruit.\n\nProps: `label string`, `kilos int = 5`\n\nEvents: `picked(amount int)`",
        ),
        (CRATE, "{l‸abel}", "`label string`\n\nprop of `Crate`\n\nWhat is \\*in\\* it."),
        (HARVEST, "{R‸ecord}", "`act Record POST \"/harvest\"`\n\nendpoint\n\nSaves one weighing."),
        (HARVEST, "g:p‸ost", "`g:post`\n\nSubmits the form to an act of the page."),
        (HARVEST, "r‸oute", "`route`\n\nThe path that serves the page."),
    ] {
        let hover = ask(&workspace, "hover", name, place, json!({})).unwrap();
        assert_eq!(hover["contents"]["value"], expected);
    }
    assert_eq!(ask(&workspace, "hover", HARVEST, ". R‸ecord what", json!({})), Ok(Value::Null));
}

/// Applies a rename to the files, and counts its edits and moves.
fn apply(workspace: &Workspace, edit: &Value) -> usize {
    let step = |step: &Value| {
        if step["kind"] == "rename" {
            let [old, new] =
                ["oldUri", "newUri"].map(|key| workspace.path(workspace.name(&step[key])));
            return std::fs::rename(old, new).map(|()| 1).unwrap();
        }
        let name = workspace.name(&step["textDocument"]["uri"]);
        workspace.write(
            name,
            Buffer::new(name, workspace.read(name), Encoding::Utf16).with_edits(&step["edits"]),
        );
        step["edits"].as_array().unwrap().len()
    };
    edit["documentChanges"].as_array().unwrap().iter().map(step).sum()
}

#[test]
fn a_rename_leaves_the_application_clean() {
    let workspace = orchard();
    for (name, place, new, changes) in [
        (CRATE, "l‸abel string", "caption", 4),
        (HARVEST, "k‸ilos=", "weight", 4),
        (TALLY, "on:p‸icked", "chosen", 3),
        (HARVEST, "<ui.C‸rate", "Tub", 4),
        (HARVEST, "use u‸i", "kit", 3),
        (HARVEST, "{R‸ecord}", "Weigh", 2),
        (TALLY, "use b‸asket", "trug", 2),
        (CRATE, "{H‸eavy}", "Full", 2),
        (TALLY, "{p‸ick.Kind}", "one", 3),
        (HARVEST, "layout b‸arn", "shed", 3),
    ] {
        let edit = ask(&workspace, "rename", name, place, json!({"newName": new})).unwrap();
        assert_eq!(apply(&workspace, &edit), changes, "{place}");
    }
    assert!(workspace.read(HARVEST).contains("A Crate has a label. Record what it weighs."));
    let mut client = workspace.start(&[]);
    for name in [HARVEST, TALLY, CRATE, "pages/shed.layout.gwdk", "pages/grove.page.gwdk"] {
        super::check_in(&mut client, &workspace.uri(name), &workspace.read(name));
    }
}

#[track_caller]
fn check_refused(result: Result<Value, Value>, reason: &str) {
    let error = result.unwrap_err();
    assert!(error["message"].as_str().unwrap().contains(reason), "{error}");
}

#[test]
fn a_rename_that_could_break_something_is_refused() {
    let workspace = orchard();
    let forwards =
        "package widgets\ncomponent Via\nprops {\nkilos int\n}\nview {\n<Crate {...props} />\n}\n";
    workspace.write("widgets/via.cmp.gwdk", forwards);
    for (name, place, new, reason) in [
        (CRATE, "component C‸rate", "Sign", "already"),
        (CRATE, "component C‸rate", "tub", "a capital"),
        (CRATE, "fn P‸ick", "Heavy", "means something else"),
        (CRATE, "l‸abel string", "true", "keyword"),
        (CRATE, "k‸ilos int", "weight", "forwards"),
        (TALLY, "(a‸mount int", "Count", "means something else"),
        (TALLY, "{p‸ick.Kind}", "i", "means something else"),
        (TALLY, "{N‸ote}", "Memo", "Go code"),
    ] {
        check_refused(ask(&workspace, "rename", name, place, json!({"newName": new})), reason);
    }
    let rename = |client: &mut Client, place| {
        ask_in(client, &workspace, "rename", HARVEST, place, json!({"newName": "Tub"}))
    };
    check_refused(rename(&mut workspace.start(&[]), "layout b‸arn"), "this editor cannot");
    check_refused(
        rename(&mut workspace.start(&["--max-index-files=4"]), "<ui.C‸rate"),
        "incomplete",
    );

    let mut client = workspace.start(&["--max-document-bytes=4000"]);
    let mut tally = workspace.open(&client, TALLY);
    client.edit(&mut tally, 0..0, &" ".repeat(4000));
    check_refused(rename(&mut client, "<ui.C‸rate"), "tally.cmp.gwdk is stale");
    assert!(rename(&mut client, "act R‸ecord").is_ok());
}

#[test]
fn a_rename_reaches_quoted_code_and_spares_exports() {
    let text = "package a\ncomponent C\nprops {\nx string\nbig bool\n}\nexports {\nbig bool\n}\nview {\n\
                <p g:if=\"x == \\\"x\\\"\" g:lane=\"client\"></p>\n}\n";
    let workspace = Workspace::new(&[("c.cmp.gwdk", text)]);
    let rename = |place| ask(&workspace, "rename", "c.cmp.gwdk", place, json!({"newName": "y"}));
    check_refused(rename("string\nb‸ig"), "exported");
    assert_eq!(apply(&workspace, &rename("‸x string").unwrap()), 2);
    assert!(workspace.read("c.cmp.gwdk").contains(r#"g:if="y == \"x\"""#));
}

#[test]
fn a_rename_sees_what_changed_on_disk_unannounced() {
    let workspace = orchard();
    let mut client = workspace.start(&[]);
    let buffer = workspace.open(&client, CRATE);
    client.request("workspace/symbol", json!({"query": "?"}));
    workspace.write(TALLY, format!("\u{FEFF}// new\r\n{}", workspace.read(TALLY)));
    let mut params = at(&buffer, "component C‸rate");
    params["newName"] = "Tub".into();
    let edits = &client.ask("rename", &buffer, params)["changes"][workspace.uri(TALLY)];
    assert!(
        Buffer::new(TALLY, workspace.read(TALLY), Encoding::Utf16)
            .with_edits(edits)
            .contains("<ui.Tub label")
    );
}

#[test]
fn workspace_symbols_need_no_open_file() {
    let workspace = orchard();
    let found = workspace.start(&[]).request("workspace/symbol", json!({"query": "pick"}));
    let locations = found.as_array().unwrap().iter().map(|it| it["location"].clone()).collect();
    assert_eq!(shown(&workspace, &locations), ["crate: [picked](amoun", "crate: fn [Pick]() {"]);
}

#[test]
fn the_lines_of_an_unopened_file_are_counted_as_the_editor_will() {
    let workspace = orchard();
    workspace.write(TALLY, format!("// a note\r\r\n{}", workspace.read(TALLY)));
    let last_line = |name: &str| {
        let mut params = workspace.pulling();
        params["clientInfo"] = json!({"name": name});
        let client = &mut Client::start_as(&[], params);
        let more = json!({"newName": "caption"});
        let edit = ask_in(client, &workspace, "rename", CRATE, "l‸abel string", more).unwrap();
        let edited = &edit["changes"][workspace.uri(TALLY)][0]["range"];
        let found = client.request("workspace/symbol", json!({"query": "Tally"}));
        [edited, &found[0]["location"]["range"]].map(|it| it["start"]["line"].as_u64().unwrap())
    };
    assert_eq!(last_line("Neovim").map(|line| line + 1), last_line("Visual Studio Code"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_rename_reaches_a_file_whose_name_is_not_utf8() {
    let workspace = orchard();
    let name = <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(b"t\xE9.cmp.gwdk");
    std::fs::rename(workspace.path(TALLY), workspace.path(TALLY).with_file_name(name)).unwrap();
    let edit = ask(&workspace, "rename", CRATE, "l‸abel string", json!({"newName": "caption"}));
    assert!(edit.unwrap().to_string().contains("t%E9.cmp.gwdk"));
}
