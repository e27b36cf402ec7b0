//! Tests of cost. They count [steps](super::steps), so that they do not depend on the machine.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::name_map::NameMap;
use super::{Config, Disk, Gwdk, ProjectIndex, ProjectRoot, Scan, steps};
use crate::lang::{
    Context, Diagnostic, DiagnosticCode, Document, Event, Failure, FormatOptions, Language, Result,
};
use crate::limits::{Cancel, Capped, Limits};
use crate::text::{Edits, Uri};

const CONFIG: &str = r#"var Config = Config{
    Source: Source{Include: []string{"**/*.gwdk"}, Exclude: []string{"a-old/**"}},
    Modules: []Module{{Name: "m0"}, {Name: "m1"}},
}"#;

/// A file's path within its project, and its text.
type SourceFile = (String, String);

fn document((path, text): &SourceFile) -> Document {
    Document::new(Uri::new(&format!("file:///app/{path}")), "gwdk", text.as_str().into())
}

/// One project, which is scanned on the test's own thread so that those steps are counted too.
struct FakeDisk(Vec<SourceFile>);

impl Disk for FakeDisk {
    fn start(&self, index: Arc<ProjectIndex>) {
        let request = index.next_scan_request(Duration::ZERO).unwrap();
        let mut scan = Scan::default();
        let config = Arc::new(Config::parse(CONFIG, usize::MAX));
        scan.roots.insert(PathBuf::from("/app"), ProjectRoot { config, is_complete: true });
        scan.walked.insert(PathBuf::from("/app"));
        for file in &self.0 {
            scan.add(&document(file).uri, &file.1, true, &request.limits);
        }
        index.deliver(request, scan);
    }

    fn is_in_project(&self, _: &Path) -> bool {
        true
    }

    fn go_files(
        &self,
        _: &Path,
        _: Option<&str>,
        _: &Limits,
        _: &mut dyn FnMut(&Uri, &str) -> bool,
    ) {
    }
}

fn diagnostics(gwdk: &Gwdk, doc: &Document, cx: &Context) -> Result<Vec<Diagnostic>> {
    let mut found = Capped::new(cx.limits.max_diagnostics);
    gwdk.diagnostics(doc, cx, &mut found).map(|()| found.into_vec())
}

fn format(gwdk: &Gwdk, doc: &Document, cx: &Context) -> Result<String> {
    let mut edits = Edits::new(&doc.text, &cx.limits);
    gwdk.format(doc, None, &FormatOptions::default(), cx, &mut edits)?;
    Ok(edits.applied().to_string())
}

/// The result of `work`, and the steps that it took.
fn counted<T>(work: impl FnOnce() -> T) -> (T, usize) {
    let before = steps::count();
    (work(), steps::count() - before)
}

fn page(path: String, route: &str, lines: &str, view: &str) -> SourceFile {
    let head = format!("package a\nroute \"{route}\"\nguard public\npaths {{\n}}\n");
    (format!("{path}.page.gwdk"), format!("{head}{lines}\nview {{\n{view}\n}}\n"))
}

fn component(path: String, name: &str, view: &str) -> SourceFile {
    let text = format!("package a\ncomponent {name}\nview {{\n{view} {path}\n}}\n");
    (format!("{path}.cmp.gwdk"), text)
}

/// Checks projects of 200 and 2,000 files, where `file(index, count)` makes each file. Both must have
/// diagnostics with just these `codes`, and the larger must take at most 13 times the steps.
#[track_caller]
fn check_scaling(
    codes: &[&'static str],
    file: impl Fn(usize, usize) -> SourceFile,
) -> Vec<Diagnostic> {
    let [(_, small), (found, large)] = [200, 2000].map(|count| {
        let files = Vec::from_iter((0..count).map(|index| file(index, count)));
        let gwdk = Gwdk::on(FakeDisk(files.clone()));
        let check = |file| diagnostics(&gwdk, &document(file), &Context::default()).unwrap();
        let (found, steps) = counted(|| Vec::from_iter(files.iter().flat_map(check)));
        let is_expected =
            |it: &Diagnostic| codes.iter().any(|code| it.code == Some(DiagnosticCode::Name(code)));
        assert_eq!(found.iter().find(|it| !is_expected(it)), None);
        for code in codes {
            assert!(
                found.iter().any(|it| it.code == Some(DiagnosticCode::Name(code))),
                "no {code}"
            );
        }
        (found, steps)
    });
    assert!(large <= 13 * small, "{small} steps became {large}");
    found
}

#[test]
fn nested_components_and_layouts_scale() {
    let calling = |n: usize, callees: &[usize]| {
        let view = String::from_iter(callees.iter().map(|callee| format!("<C{callee} />")));
        component(format!("c{n}"), &format!("C{n}"), &view)
    };
    check_scaling(&[], |n, _| calling(n, &Vec::from_iter(n.saturating_sub(3)..n)));
    let ring =
        check_scaling(&["component_composition_cycle"], |n, count| calling(n, &[(n + 1) % count]));
    assert_eq!(ring.len(), 2000);
    check_scaling(&["cyclic_layout_reference"], |n, count| {
        let parent = if n + 1 < count { n + 1 } else { n - 1 };
        (
            format!("l{n}.layout.gwdk"),
            format!("package a\nlayout l{parent}\nview {{\n<slot />\n}}\n"),
        )
    });
}

#[test]
fn routes_scale() {
    let patterns: [&[&str]; 6] = [
        &["/{lang}/p#", "/fixed#"],
        &["/{lang}/p#/{id}", "/s#/x/{id}"],
        &["/{lang}/{region}/p#", "/a#/b#/{id:int}", "/{lang}/c#/x"],
        &["/{id:int}/{lang}/p#", "/word#/{n:int}/{m:bool}"],
        &["/{lang}/word#", "/s#/{id:int}"],
        &["/{lang}/docs#/{rest...}", "/s#/x"],
    ];
    for patterns in patterns {
        check_scaling(&[], |n, _| {
            let route = patterns[n % patterns.len()].replace('#', &n.to_string());
            page(format!("p{n}"), &route, "go server {\n}", "")
        });
    }
    check_scaling(&["duplicate_route"], |n, _| {
        let route = if n % 2 == 0 { "/{slug}".to_owned() } else { format!("/p{n}") };
        page(format!("p{n}"), &route, "", "")
    });
    // Each endpoint conflicts with one page, which must still be found among all the others.
    let found = check_scaling(&["ambiguous_dynamic_route"], |n, _| {
        let api = format!("api A GET \"/{{lang}}/p{}\"", n + 1);
        page(format!("p{n}"), &format!("/s{n}/p{n}"), if n % 2 == 0 { &api } else { "" }, "")
    });
    assert_eq!(found.len(), 2000);
}

#[test]
fn two_pages_with_one_route_are_duplicates_even_if_an_endpoint_has_it_too() {
    let files = [
        page("a".into(), "/a", "api A GET \"/x\"", ""),
        page("b".into(), "/x", "", ""),
        page("c".into(), "/x", "", ""),
    ];
    let gwdk = Gwdk::on(FakeDisk(files.to_vec()));
    let found = diagnostics(&gwdk, &document(&files[1]), &Context::default()).unwrap();
    assert_eq!(found[0].message, "This is also the route of app/c.page.gwdk.");
}

#[test]
fn unknown_names_scale_and_keep_their_suggestions() {
    let found = check_scaling(&["unknown_gowdk_component"], |n, _| {
        let n = n + 1000;
        component(
            format!("c{n}"),
            &format!("Card{n}View"),
            &format!("<Crad{n}View /><Card{n}Veiw />"),
        )
    });
    for (index, found) in found.iter().enumerate() {
        let suggestion = format!("Did you mean `Card{}View`?", 1000 + index / 2);
        assert!(found.message.ends_with(&suggestion), "{}", found.message);
    }
    check_scaling(&["unknown_gowdk_use_package"], |n, _| {
        let (path, text) = page(format!("d{n}/p{n}"), &format!("/p{n}"), "use k \"none\"", "");
        (path, text.replace("package a", &format!("package d{n}")))
    });
}

#[test]
fn files_that_are_not_built_together_scale() {
    let folders = ["a-old", "m0", "m1"];
    check_scaling(&["duplicate_route", "duplicate_page_id"], |n, _| {
        page(format!("{}/d{n}/index", folders[n % 3]), "/", "", "")
    });
    check_scaling(&["duplicate_component_name", "unknown_gowdk_component"], |n, _| {
        component(format!("{}/d{n}/c", folders[n % 3]), &format!("C{}", n % 2), "<Gone />")
    });
    check_scaling(&["duplicate_component_name"], |n, _| match n % 2 {
        0 => component(format!("d{n}/c"), "Card", ""),
        _ => page(format!("d{n}/p{n}"), &format!("/p{n}"), "", "<Card />"),
    });
    check_scaling(&[], |n, _| match n % 2 {
        0 => (format!("a{n}.asset.gwdk"), String::new()),
        _ => page(format!("p{n}"), &format!("/p{n}"), "", ""),
    });
}

#[test]
fn every_call_that_leads_back_is_reported_and_an_unsaved_text_counts() {
    let file = |name: &str, view: &str| component(name.to_lowercase(), name, view);
    let files = [
        file("A", "<B /><C /><E />"),
        file("B", "<D />"),
        file("C", "<D />"),
        file("D", "<A />"),
        file("E", ""),
    ];
    let gwdk = Gwdk::on(FakeDisk(files.to_vec()));
    let messages = |file: &SourceFile| {
        let found = diagnostics(&gwdk, &document(file), &Context::default()).unwrap();
        Vec::from_iter(found.into_iter().map(|it| it.message))
    };
    assert_eq!(messages(&files[0]), ["`B` leads back to `A`.", "`C` leads back to `A`."]);
    assert_eq!(messages(&file("E", "<B />")), ["`B` leads back to `E`."]);
    assert_eq!(messages(&files[0]).len(), 2);
}

/// Files that repeat one unit, as a file's name, the text before, the unit and the text after. In the
/// unit, `#` stands for a number that differs each time.
const SHAPES: &[[&str; 4]] = &[
    ["c.cmp", "view {\n<p>\n", "<b class=\"a\">{x}</b>\n", "</p>\n}\n"],
    ["c.cmp", "view {\n", "<Card# a={b} />\n", "}\n"],
    ["c.cmp", "view {\n<p ", "a# ", "/>\n}\n"],
    ["c.cmp", "view {\n<p a={", "\\`", "} />\n}\n"],
    ["c.cmp", "view {\n", "<p a={\\`} />", "\n}\n"],
    ["c.cmp", "view {\n", "<p {\\\" >", "\n}\n"],
    ["c.cmp", "view {\n", "<p id=\"name#\" aria-owns=\"nmae#\" />\n", "}\n"],
    ["c.cmp", "client {\ncomputed a int {\nreturn a", "+a", "\n}\n}\n"],
    ["c.cmp", "client {\n", "fn name#() {\nnmae#()\n}\n", "}\n"],
    ["c.cmp", "props {\n", "a# int\n", "}\n"],
    ["c.cmp", "js {\n", "f({a: \"b\"})\n", "}\n"],
    ["p.page", "", "api A# GET \"/{lang}/p#\"\napi B# GET \"/s#/x\"\n", ""],
    ["p.page", "", "api A GET \"/a\"\n", ""],
    ["p.page", "", "use a# \"b#\"\n", ""],
    ["p.page", "", "view {\n", ""],
    ["p.page", "", "\n", ""],
];

fn repeated([name, before, unit, after]: [&str; 4], bytes: usize) -> SourceFile {
    let mut text = format!("package a\n{before}");
    for number in 10_000.. {
        if text.len() >= bytes {
            break;
        }
        text += &unit.replace('#', &number.to_string());
    }
    (format!("{name}.gwdk"), text + after)
}

/// Indexes a file, checks it and formats it.
fn check_and_format(gwdk: &Gwdk, doc: &Document, cx: &Context) -> Result<(usize, String)> {
    Ok((diagnostics(gwdk, doc, cx)?.len(), format(gwdk, doc, cx)?))
}

#[test]
fn the_steps_for_one_file_follow_its_size() {
    for &shape in SHAPES {
        // Both sizes are too small for a second thread, whose steps would not be counted.
        let [small, large] = [10_000, 100_000].map(|bytes| {
            let file = repeated(shape, bytes);
            let gwdk = Gwdk::on(FakeDisk(vec![file.clone()]));
            counted(|| check_and_format(&gwdk, &document(&file), &Context::default()).unwrap()).1
        });
        assert!(large <= 13 * small, "{shape:?}: {small} steps became {large}");
        let per_byte = 100_000 / steps::BYTES_PER_STEP..30 * 100_000;
        assert!(per_byte.contains(&large), "{shape:?}: {large} steps");
    }
}

#[test]
fn work_stops_soon_after_it_is_cancelled_and_leaves_no_trace() {
    for &shape in SHAPES {
        let file = repeated(shape, 20_000);
        // The file changes after the scan, so the requests themselves put its text into the index.
        let open = || {
            let gwdk = Gwdk::on(FakeDisk(Vec::new()));
            let doc = document(&file);
            gwdk.notice(Event::Opened(&document(&(file.0.clone(), String::new()))));
            gwdk.notice(Event::Changed(&doc));
            (gwdk, doc)
        };
        let (gwdk, doc) = open();
        let (expected, total) = counted(|| check_and_format(&gwdk, &doc, &Context::default()));
        for tenth in 0..10 {
            let (gwdk, doc) = open();
            let allowed = total.saturating_sub(2 * steps::CHECK_INTERVAL) * tenth / 10;
            steps::CANCEL_AT.set(steps::count() + allowed);
            let (result, taken) = counted(|| check_and_format(&gwdk, &doc, &Context::default()));
            steps::CANCEL_AT.set(usize::MAX);
            assert!(matches!(result, Err(Failure::Cancelled(_))), "{shape:?} at {allowed}");
            // Sorting a short list counts a step for each item at once, before it starts.
            let most = allowed + steps::CHECK_INTERVAL + doc.text.len() / 2;
            assert!(taken <= most, "{shape:?}: {taken} for {allowed}");
            assert!(check_and_format(&gwdk, &doc, &Context::default()) == expected, "{shape:?}");
        }
    }
}

#[test]
fn indentation_that_would_pass_the_document_limit_is_refused_before_it_is_built() {
    let deep =
        repeated(["p.page", &format!("view {{\n{}", "<b>\n".repeat(100)), "a\n", "}\n"], 10_000);
    let format_within = |bytes| {
        let limits = Arc::new(Limits { max_document_bytes: bytes, ..Limits::default() });
        format(&Gwdk::default(), &document(&deep), &Context { limits, ..Context::default() })
    };
    assert!(format_within(1 << 20).unwrap().len() > 900_000);
    assert!(format_within(900_000).unwrap_err().to_string().contains("--max-document-bytes"));
}

#[test]
fn a_wait_for_another_thread_can_be_cancelled() {
    let cancel = Cancel::default();
    let mut attempts = 0;
    let attempt = || {
        attempts += 1;
        cancel.cancel();
        (attempts > 1).then_some(Ok(()))
    };
    assert!(matches!(steps::run(&cancel, || steps::wait_for(attempt)), Err(Failure::Cancelled(_))));
}

#[test]
fn a_large_map_grows_in_steps() {
    let (map, taken) = counted(|| NameMap::of(0..200_000));
    assert!((0..200_000).all(|key| map.contains_key(&key)) && map.len() == 200_000);
    assert!(taken > 300_000, "the entries that were moved took no steps: {taken}");
}

#[test]
fn an_analysis_does_not_keep_the_parsed_client_code() {
    let doc = document(&repeated(SHAPES[7], 1000));
    let analysis = Gwdk::default().index.analysis(&doc, &Limits::default());
    assert!(analysis.summary.mentions.len() > 400 && analysis.file.code.statements.is_empty());
}
