//! The faults that one file shows. Each fixture marks all its diagnostics, as `«code place»`.

use support::{Client, files_under};

use super::{check_in, orchard};

/// Checks each line of `cases` in the place of `…`, where `⏎` breaks a line. A byte-order mark
/// and CRLF must change nothing.
#[track_caller]
fn check(name: &str, frame: &str, cases: &str) {
    let mut client = Client::start(&[]);
    for case in cases.lines().map(str::trim).filter(|case| !case.is_empty()) {
        let fixture = frame.replace('…', case).replace('⏎', "\n");
        check_in(&mut client, name, &fixture);
        check_in(&mut client, name, &format!("\u{FEFF}{}", fixture.replace('\n', "\r\n")));
    }
    client.finish();
}

const PAGE: &str = "package a⏎route \"/p\"⏎guard public⏎…⏎view {⏎  <main></main>⏎}⏎";
const VIEW: &str = "package a⏎route \"/p\"⏎guard public⏎act Save POST \"/p\"⏎view {⏎  …⏎}⏎";
const SERVER: &str = "package a⏎route \"/p/{id}\"⏎guard public⏎server {⏎  => { rows, owner.name, on }⏎}⏎view {⏎  …⏎}⏎";
const MEMBERS: &str =
    "package a⏎component C⏎props {⏎  label string⏎  n int⏎}⏎emits {⏎  done(n int)⏎}⏎";

#[test]
fn the_application_is_clean() {
    let workspace = orchard();
    let mut client = workspace.start(&[]);
    for path in files_under(&workspace.path(""), "gwdk") {
        let name = path.to_str().unwrap();
        check_in(&mut client, &workspace.uri(name), &workspace.read(name));
    }
    client.finish();
}

#[test]
fn top_level_lines() {
    check(
        "p.page.gwdk",
        PAGE,
        r##"
        // a comment with a " in it
        title Plain words⏎noindex⏎preload "/a.woff2" as font⏎prefetch https://example.com/a script
        css default, page forms⏎jsonld Article⏎cache "public"⏎revalidate 1m30s⏎error "/e.html"
        import "a/b"⏎js "./a.js"⏎store s b.T = New() persist "session"
        api A PUT "/a/{id:int}" error "/e.html" cors origin "*" credentials true maxAge 5
        «parse_error titel» "x"⏎«parse_error descripton» "y"
        «ignored_text render ssr»⏎and more
        title "x" «trailing_comment // y»
        title «unterminated_string "x»
        «parse_error title»
        «malformed_legacy_metadata @title» "x"
        «package_must_be_first package b»
        import «malformed_go_import (»⏎  "fmt"⏎)
        use «malformed_gowdk_use "w"»
        use w "a"⏎use «duplicate_gowdk_use_alias w» "a"
        layout «unknown_gowdk_use_alias w».root
        act Save «parse_error GET» "/x"
        act «parse_error save» POST "/x"
        api A «parse_error get» "/x"
        api A GET "/x" cors origins "a" «parse_error origin» "b"
        «old_action_block_syntax act save {»⏎}⏎«old_api_block_syntax api {»⏎}
        «parse_error store s b.T»
        store s «page_store_error b».T = New()⏎
        import b "b"⏎store s b.T = New()⏎store «duplicate_page_store s» b.T = New() persist "«page_store_persist_scope_invalid disk»"
        «parse_error component» X
        noindex «parse_error maybe»⏎preload «parse_error "//a.b/c"»⏎error "«parse_error ../e.html»"
        jsonld «invalid_structured_data Recipe»⏎jsonld WebPage⏎jsonld «duplicate_structured_data WebPage»
        css «invalid_css_selection none» a «duplicate_css_selection a» «invalid_css_selection ./b.css»
        «revalidate_requires_cache revalidate 5m»
        cache "stale-while-revalidate=1"⏎«duplicate_revalidate_policy revalidate «parse_error 500ms»»
        guard «public_guard_exclusive role:a»
    "##,
    );
}

#[test]
fn blocks() {
    check(
        "p.page.gwdk",
        PAGE,
        r##"
        go {⏎func A() string {⏎  return `}⏎` + "}" // }⏎}⏎}⏎go addon.x {⏎}
        style {⏎a { background: url(http://a/b); }⏎/* } */⏎}
        build {⏎  => data.Load()⏎}⏎paths {⏎  => { a: f(1, 2), b: "x, y" }⏎}
        «unsupported_top_level_block biuld» {⏎}⏎«unsupported_top_level_block load» {⏎  => { a }⏎}
        «parse_error style {»⏎  a { color: red; }
        «parse_error build {»⏎  => { a: 1 }⏎act A POST "/a"
        js {⏎  a()⏎«parse_error }» // done
        «parse_error build { => { a: 1 } }»
        build {⏎  «unsupported_literal_record_syntax => {»⏎    a: 1⏎  }⏎}
        build {⏎  => { a: 1, «parse_error a»: 2, «unsupported_literal_record_syntax b» }⏎}
        server {⏎  «view_parse_error user := load()»⏎}
        build {⏎  => { a: 1 }⏎}⏎server {⏎  => { «server_load_field_conflict a» }⏎}
        go «go_ssr_renamed_to_server ssr» {⏎}⏎go «unknown_go_block_target worker» {⏎}
        go {⏎}⏎«parse_error go build {»⏎}
        go {⏎  var q = '«unterminated_string "'»⏎}
        «ignored_text props» {⏎}
        fragment «invalid_backend_handler_name f» GET "/f" "#f" {⏎  <p>a</«view_parse_error b»>⏎}
        fragment F GET "/f" "«parse_error .f»" {⏎}
    "##,
    );
}

#[test]
fn what_a_file_must_have() {
    check(
        "p.page.gwdk",
        "…",
        r##"
        «missing_package_declaration route "/"»⏎guard public⏎view {⏎}
        package «malformed_package_declaration "a"»⏎route "/"⏎guard public⏎view {⏎}
        «package_must_be_first route "/"»⏎package a⏎guard public⏎view {⏎}
        package a⏎«missing_page_guard route "/"»⏎view {⏎}
        package a⏎«missing_view_block route "/"»⏎guard public
        package a⏎«parse_error page p»⏎guard public⏎view {⏎}
        package a⏎«parse_error ruote» "/"⏎guard public⏎«missing_view_block view»⏎{⏎}
        package a⏎route "/"⏎guard «guard_requires_request_render role:a»⏎view {⏎}
    "##,
    );
    check(
        "root.layout.gwdk",
        "package a⏎…",
        r##"
        layout base⏎view {⏎<slot></slot>⏎}
        layout «layout_self_reference root»⏎«unsupported_layout_metadata title» "x"⏎view {⏎<slot />⏎}
        «unsupported_gowdk_use_scope use» w "b"⏎«unsupported_top_level_block props» {⏎}⏎view {⏎<slot />⏎}
        view {⏎<slot /><«layout_slot_count slot» />⏎}
        view {⏎<div><«layout_slot_count main»></main></div>⏎}
    "##,
    );
    check(
        "a.audit.gwdk",
        "package a⏎…",
        r##"
        policy "a b" extends c, d {⏎apply to "x"⏎require guard role:a as code⏎waive w target "t" owner "o"⏎}
        policy p {⏎«parse_error forbid» public⏎require «parse_error crsf»⏎}⏎«parse_error anything»
    "##,
    );
    check(
        "plain.gwdk",
        "package a⏎…",
        r##"
        layout root⏎route "/"⏎guard public⏎view {⏎}
        asset "./a.png"⏎component C⏎view {⏎}
        policy p {⏎deny public⏎}
    "##,
    );
}

#[test]
fn routes() {
    check(
        "p.page.gwdk",
        "package a⏎guard public⏎…⏎view {⏎}⏎",
        r##"
        route "/a/{rest...}"⏎server {⏎  => { a }⏎}⏎act A POST "/a/{id}"
        route "«malformed_route a»"
        route "«malformed_route /a/»"
        route "/a/«malformed_route b c»"
        route "/«malformed_route x{id}»"
        route "/{«malformed_route rest»...}"
        route "/{a:«parse_error date»}"
        route "/{a}/{«duplicate_route_param a»}"
        route "«spa_dynamic_route_missing_paths /{a}»"
        route "/a"⏎api A GET "«route_method_conflict /a»"⏎api B PUT "/a"
        route "/"⏎api A GET "«ambiguous_dynamic_route /a/{x}»"⏎api B GET "/a/b"⏎api C GET "/a/{x}/c"
        route "/"⏎api A GET "/a/{x}/c"⏎fragment F GET "«ambiguous_dynamic_route /{y}/{z...}»" "#f" {⏎}
        route "/"⏎api A GET "/{a}"⏎api B GET "«route_method_conflict /{b:int}»"
        route "/o/new"⏎api A GET "/o/{id:int}"⏎api B GET "/{a:bool}/{b}"⏎api C GET "/o/1.5"
        route "/o/-7"⏎api A GET "«ambiguous_dynamic_route /o/{id:int}»"⏎api B GET "/{a:uint}/b"
    "##,
    );
}

#[test]
fn markup() {
    check(
        "p.page.gwdk",
        VIEW,
        r##"
        <p .a #b class="c" data-x="a > b {c}" hidden style:width.px={w} class:on={a < b}>{x} &lt; {3}</p>
        <a href="/x/{param("a")}" title="\"q\"">a</a><br></br><Call a:b {...props} />
        <pre>⏎style {⏎</pre>
        <pre><code>a</code>⏎view {⏎</pre>
        {#await fetchJSON[[]T]("/a")}<i>…</i>{:then v}{v.a}{:catch e}{e}{/await}
        <div>⏎    <«parse_error div»>⏎      <p>a</p>⏎  </div>
        <p>a <«parse_error b»>b</p><«parse_error br»><i>c «parse_error <» d</i>
        <div></«parse_error span»></div>«parse_error <!-- <a> -->»
        <«parse_error p» class="a"⏎<i>b</i>
        <p id=«unterminated_string "a>b</p>»
        <p>5«unterminated_string " pot</p>»
        <p a=«parse_error 'b'» c=«parse_error d» «parse_error e={}» f="«parse_error \»d" #a «parse_error #b»></p>
        <«parse_error script»></script><p «parse_error onclick»="a()" style:top.«parse_error pt»={a}></p>
        <a href="«parse_error javascript:a()»">a</a><a «parse_error href»>b</a>
        «parse_error {#if a}»b{:else}c{/if}«parse_error {@html a}»
        {#await fetchJSON[T](u)}{:then v}{:catch «parse_error v»}{/await}
        <p «parse_error g:iff»={a} g:on:click.«parse_error twice»={a()} g:on:x.«parse_error debounce»={a()} role="button" tabindex="0" g:on:keyup={a()}>a</p>
        <p g:if={a} g:lane="client"></p><p g:else-if={b}></p><p g:else></p><p «parse_error g:else»></p>
        <p «directive_lane_required g:if»={a}></p><p «directive_lane_invalid g:lane»="client"></p>
        <p g:if={a} «directive_lane_invalid g:lane="web"»></p><p g:if={a} g:lane="«directive_lane_mismatch server»"></p>
        <form g:post={«unknown_action Sav»} g:target="«contract_reference_parse_error x»"></form>
        <p «contract_reference_parse_error g:post»={Save} «contract_reference_parse_error g:event»="a.B"></p>
        <p «realtime_subscription_parse_error g:subscribe»="a.B" «contract_reference_parse_error g:key»></p>
        <p «parse_error g:unsafe-html»={a}>b</p><«unknown_gowdk_use_alias w».Badge></w.Badge>
    "##,
    );
}

#[test]
fn server_lane() {
    check(
        "p.page.gwdk",
        SERVER,
        r##"
        <p g:for={r, i in rows} g:key={r.id} g:lane="server"><a href="/r/{r.id}" g:if={!r.hidden} g:lane="server">{i}</a></p>
        <p g:if={on && owner.name != ""} g:lane="server"></p><p g:if={open} g:lane="client"></p>
        <p g:if={on} g:lane="«directive_lane_mismatch client»"></p>
        <p g:if={on && «server_if_invalid open»} g:lane="server"></p>
        <p g:for={«server_for_invalid r of rows»} g:lane="server"></p>
        <p g:for={r in rows} g:lane="server"><i g:for={s in «server_for_nested_scope rows»} g:lane="server"></i></p>
        <p g:for={r in rows} g:lane="server"><i g:if={«server_if_nested_scope on»} g:lane="server"></i></p>
        <p g:if={on} g:lane="server"><«server_region_directive Call» /><i «server_region_directive g:ref»={a}></i></p>
        <a href="«server_url_tainted /{owner.name}»" style="«server_url_tainted top: {on}»">a</a>
        <p «ghtml_over_load_data g:unsafe-html={owner.name}»></p>
        <form «contract_route_invalid g:command»="a.B"></form>
        <form action="/b" «ssr_command_no_client g:command="a.B"»></form>
    "##,
    );
}

#[test]
fn accessibility() {
    check(
        "p.page.gwdk",
        VIEW,
        r##"
        <label>A <input /></label><label for="b">B</label><select id="b"></select><input type="hidden" />
        <a href="/"><img src="/a" alt="A" /></a><button type="button" aria-pressed={a}>{b}</button>
        <p>🍐</p><«missing_img_alt img» src="/a" /><«missing_button_type button»>a</button><«missing_form_label input» />
        <«missing_accessible_name «empty_link_text a»» href="/"><i></i></a>
        <h1>a</h1><«heading_order_skip h3» id="a">b</h3><h2 id="«duplicate_literal_id a»">c</h2>
        <p role="«missing_landmark_name region»" aria-describedby="«unresolved_accessibility_reference b»"></p>
        <p role="«invalid_aria_role buton»" «invalid_aria_attribute aria-lable»="a" «aria_role_attribute_mismatch aria-checked»="true"></p>
        <p «interactive_semantics_missing g:on:click»={a()} tabindex="«positive_tabindex 2»"></p>
        <p tabindex="«invalid_tabindex a»"></p><a href="/" «aria_hidden_focusable aria-hidden="true"»>a</a>
    "##,
    );
}

#[test]
fn components() {
    check(
        "c.cmp.gwdk",
        "package a⏎component C⏎…⏎",
        r##"
        props {⏎  a string = "x, y"⏎  b float = -1.5⏎}⏎exports {⏎  a string⏎}⏎css "./a.css"
        props {⏎  a«invalid_component_prop :» int⏎  b «unsupported_component_prop_type text»⏎  c int = «invalid_component_prop 1.5»⏎}
        emits {⏎  «parse_error a»⏎  «duplicate_component_emit b»()⏎  «duplicate_component_emit b»(c int, «parse_error c» int)⏎}
        exports {⏎  «component_contract_error active» bool⏎}⏎«parse_error exports {»⏎}
        import a "«invalid_go_import ./a»"⏎import «duplicate_go_import_alias a» "b"
        go «go_client_requires_page client» {⏎}⏎«unsupported_top_level_block build» {⏎}⏎«parse_error route» "/"
        «parse_error state a.B»⏎view {⏎{Anything}⏎}
    "##,
    );
    check(
        "c.cmp.gwdk",
        &format!("{MEMBERS}view {{⏎…⏎}}⏎"),
        r##"
        <p title="{label}" class:big={n > 1} g:on:input={emit done(len(event.value))}>{n}</p>
        <Other g:on:a={emit done(event.any)}><template g:slot="a" let:w>{w}</template></Other>{«component_field_error w»}
        {«component_field_error lable»}<p a={n «component_field_error n»} b={label.«component_field_error c»}></p>
        <p g:if={«component_field_error n»} g:lane="client" g:on:input={«component_field_error Pluck»()}></p>
        <p g:on:input={«component_field_error n» = event.«component_field_error target»}></p>
        <p «component_field_error g:for»={x in «component_field_error n»} g:lane="client">{x}</p>
    "##,
    );
}

#[test]
fn client_language() {
    check(
        "c.cmp.gwdk",
        &format!("{MEMBERS}state a.B = a.New()⏎client {{⏎…⏎}}⏎"),
        r##"
        computed A string {⏎if n > 1 {⏎return "a"⏎}⏎return switch n {⏎case 1: label⏎default: string(n)⏎}⏎}
        fn Twice(a int) int {⏎let b int = a * 2⏎return if b > 9 { 9 } else { b }⏎}
        async fn Load() {⏎Items = await fetchJSON[[]a.Item]("/a")⏎Count++⏎move(Items, 0, 1)⏎Items[0].Done = true⏎}
        use cart a.Cart⏎effect when Count {⏎clear cart⏎return {⏎Count = 0⏎}⏎}⏎on mount {⏎emit done(n)⏎}
        «component_client_error function» A() {⏎}⏎fn «component_client_error A»() {⏎A()⏎}
        fn A() {⏎Count = 1 «component_client_error +»⏎emit «component_client_error don»(1)⏎emit done(«component_client_error label»)⏎}
        fn A() {⏎«component_client_error n» = 1⏎Count = «component_client_error await fetchJSON[int]("/")»⏎clear «component_client_error cart»⏎}
        computed A int {⏎return B⏎}⏎computed B int {⏎return «component_client_error A»⏎}
        computed A bool {⏎return «component_client_error n + 1»⏎}⏎computed «component_client_error B» int {⏎}
        fn A() {⏎let a «component_client_error strng» = ""⏎let b []a.Item = Items⏎}
        fn A() {⏎«component_client_error fn» B() {⏎}⏎}
        computed A int {⏎if Open {⏎return 1⏎} «component_client_error else» {⏎return 2⏎}⏎}
        fn A() int {⏎«component_client_error Count++»⏎return 1⏎}
        ref r HTMLElement⏎fn A() {⏎r.«component_client_error Click»()⏎«component_client_error A»(1)⏎}
    "##,
    );
}

#[test]
fn deep_and_long_input_is_cut_short_and_said_so() {
    let mut client = Client::start(&[]);
    let tags = VIEW.replace('…', &"<i>\n".repeat(100_000));
    let code = format!("{MEMBERS}view {{⏎<p a={{{}}}></p>⏎}}", "(".repeat(100_000));
    let line = PAGE.replace('…', &format!("//{}", "a".repeat((1 << 20) - 1)));
    for (text, code) in [
        (tags, "lsp_document_too_deep"),
        (code, "lsp_document_too_deep"),
        (line, "source_line_too_long"),
    ] {
        let buffer = client.open("a.gwdk", text.replace('⏎', "\n"));
        let codes: Vec<_> =
            client.diagnostics(&buffer).into_iter().map(|mut it| it["code"].take()).collect();
        assert_eq!(codes, [code]);
    }
    client.finish();
}

#[test]
fn warnings_do_not_crowd_out_an_error() {
    let mut client = Client::start(&["--max-diagnostics=5"]);
    let images = "<img src=\"/a\" />".repeat(9);
    let buffer =
        client.open("a.gwdk", VIEW.replace('…', &format!("{images}</b>")).replace('⏎', "\n"));
    let found = client.diagnostics(&buffer);
    assert!(found.iter().any(|it| it["code"] == "parse_error"), "{found:?}");
    assert_eq!(found[4]["code"], "lsp_too_many_diagnostics");
    client.finish();
}

#[test]
fn a_directive_takes_its_word_in_braces_too() {
    check(
        "p.page.gwdk",
        VIEW,
        r##"<form g:post={Save} g:target={"#r"} g:swap={"innerHTML"}></form><p id="r"></p>"##,
    );
    check(
        "p.page.gwdk",
        SERVER,
        r#"
        <p g:if={on} g:lane={"server"}></p>
        <a href={«server_url_tainted param("id")»}>x</a>
    "#,
    );
}

#[test]
fn a_function_may_have_the_name_of_a_field() {
    let frame = "package a⏎import ui \"x/ui\"⏎component C⏎state ui.S = ui.New()⏎client {⏎  fn Open() {⏎    …⏎  }⏎}⏎";
    check("c.cmp.gwdk", frame, "Open = true");
}
