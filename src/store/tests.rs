use super::*;

fn at(column: usize) -> Position {
    Position { line: 0, column }
}

fn insert(column: usize, text: &str) -> Change {
    Change { range: Some((at(column), at(column))), text: Ok(text.into()) }
}

fn full(text: &str) -> Change {
    Change { range: None, text: Ok(text.into()) }
}

fn store(max_open_document_bytes: usize) -> Store {
    let limits = Limits::default().with_document_bytes(8);
    Store::new(&Limits { max_open_document_bytes, max_open_documents: 3, ..limits })
}

fn code(update: Update) -> &'static str {
    match update {
        Update::Applied => "applied",
        Update::Ignored => "ignored",
        Update::Refused { cause: UpdateError::OverBudget(over), .. } => over.code(),
        Update::Refused { cause: UpdateError::OutOfOrder, .. } => "out of order",
        Update::Refused { cause: UpdateError::Undecodable, .. } => "undecodable",
    }
}

#[test]
fn each_budget_passes_at_its_limit_and_counts_bytes() {
    let mut store = store(12);
    let mut open =
        |name: &str, text: &str| code(store.open(&Uri::new(name), "", None, Ok(text.into())));
    assert_eq!(open("a", "😀😀!"), "lsp_document_too_large");
    assert_eq!(open("a", "😀😀"), "applied");
    assert_eq!(open("b", "ééx"), "lsp_open_documents_too_large");
    assert_eq!([open("b", "éé"), open("c", "")], ["applied"; 2]);
    assert_eq!(open("d", ""), "lsp_too_many_documents");
    store.close(&Uri::new("a"));
    assert_eq!((store.budget().documents(), store.budget().bytes()), (2, 4));
}

#[test]
fn a_refused_update_keeps_the_snapshot_until_full_text_restores_it() {
    let (mut store, uri) = (store(99), Uri::new("a"));
    store.open(&uri, "", Some(5), Ok("abc".into()));
    let mut change = |version, changes| {
        let update = store.change(&uri, Some(version), changes, Encoding::Utf8);
        let stored = store.get(&uri).unwrap();
        let was_in_sync = matches!(update, Update::Refused { was_in_sync: true, .. });
        format!("{} {} stale={} news={was_in_sync}", code(update), stored.doc.text, stored.is_stale)
    };
    let too_much = || vec![insert(0, "x"), insert(0, "12345")];
    assert_eq!(change(6, too_much()), "lsp_document_too_large abc stale=true news=true");
    assert_eq!(change(7, vec![insert(0, "y")]), "ignored abc stale=true news=false");
    assert_eq!(
        change(8, vec![full("123456789")]),
        "lsp_document_too_large abc stale=true news=false"
    );
    assert_eq!(change(9, vec![full("new"), insert(3, "!")]), "applied new! stale=false news=false");
    assert_eq!(change(10, vec![insert(0, "z")]), "applied znew! stale=false news=false");
    assert_eq!(change(10, vec![insert(0, "z")]), "ignored znew! stale=false news=false");
    assert_eq!(change(2, vec![full("old")]), "out of order znew! stale=true news=true");
}

#[test]
fn undecodable_bytes_have_a_limit() {
    let mut store = Store::new(&Limits::default());
    let mut open = |count| {
        let mut text = crate::text::TextBuilder::new(usize::MAX);
        text.push(&vec![0xFF; count]);
        code(store.open(&Uri::new("a"), "", None, text.finish()))
    };
    assert_eq!(
        [open(Text::MAX_REPLACED), open(Text::MAX_REPLACED + 1)],
        ["applied", "undecodable"]
    );
}

#[test]
fn lines_are_counted_as_the_editor_counts_them() {
    let edited = |line_ends, text: &str, line, column| {
        let mut store = Store::new(&Limits::default());
        let uri = Uri::new("a");
        let at = Position { line, column };
        store.line_ends = line_ends;
        store.open(&uri, "", None, Ok(text.into()));
        let change = Change { range: Some((at, at)), ..full("|") };
        store.change(&uri, None, vec![change], Encoding::Utf16);
        store.get(&uri).unwrap().doc.text.to_string()
    };
    assert_eq!(edited(LineEnds::Any, "a\rb\r\nc", 1, 2), "a\rb|\r\nc");
    assert_eq!(edited(LineEnds::OneKind, "a\rb\r\nc", 1, 0), "a\rb\r\n|c");
    assert_eq!(edited(LineEnds::OneKind, "a\rb\r\nc", 0, 4), "a\rb\r|\nc");
    assert_eq!(edited(LineEnds::OneKind, "a\rb", 1, 0), "a\r|b");
    assert_eq!(edited(LineEnds::Lf, "a\rb", 0, 3), "a\rb|");
}

#[test]
fn the_records_of_refused_documents_are_bounded() {
    let mut store = store(0);
    let uris: Vec<_> = (0..=Store::MAX_REFUSED).map(|n| Uri::new(&n.to_string())).collect();
    for uri in &uris {
        store.open(uri, "", None, Err(99));
    }
    assert_eq!(uris.iter().filter(|uri| store.is_desynced(uri)).count(), Store::MAX_REFUSED);
}

#[test]
fn accounting_does_not_drift_over_random_operations() {
    let mut rng = fastrand::Rng::with_seed(7);
    let mut store = store(16);
    let mut editor: HashMap<Uri, Vec<char>> = HashMap::new();
    for _ in 0..50_000 {
        let uri = Uri::new(&rng.usize(..5).to_string());
        let text: String = (0..rng.usize(..4)).map(|_| ['a', 'é', '😀'][rng.usize(..3)]).collect();
        match (rng.usize(..6), editor.get_mut(&uri)) {
            (0, _) => {
                store.open(&uri, "", None, Ok(text.as_str().into()));
                editor.insert(uri, text.chars().collect());
            }
            (1, _) => {
                store.close(&uri);
                editor.remove(&uri);
            }
            (2, Some(chars)) => {
                store.change(&uri, None, vec![full(&text)], Encoding::Utf32);
                *chars = text.chars().collect();
            }
            (_, Some(chars)) => {
                let start = rng.usize(..=chars.len());
                let end = rng.usize(start..=chars.len());
                let change = Change { range: Some((at(start), at(end))), ..full(&text) };
                store.change(&uri, None, vec![change], Encoding::Utf32);
                chars.splice(start..end, text.chars());
            }
            (_, None) => {
                let update = store.change(&uri, None, vec![full(&text)], Encoding::Utf32);
                assert_eq!(update, Update::Ignored);
            }
        }
        let bytes: usize = store.iter().map(|stored| stored.doc.text.len()).sum();
        assert_eq!(
            (store.budget().documents(), store.budget().bytes()),
            (store.iter().count(), bytes)
        );
        assert!(bytes <= 16 && store.budget().documents() <= 3);
        for (uri, chars) in editor.iter().filter(|(uri, _)| !store.is_desynced(uri)) {
            assert_eq!(store.get(uri).unwrap().doc.text.to_string(), String::from_iter(chars));
        }
    }
}
