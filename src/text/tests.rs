use super::*;
use crate::limits::Limits;

fn random_text(rng: &mut fastrand::Rng, parts: usize) -> String {
    (0..parts).map(|_| ["a", "word ", "é", "😀", "\n", "\r\n", "\r"][rng.usize(..7)]).collect()
}

#[test]
fn a_locator_agrees_with_counting_and_positions_lead_back() {
    let mut rng = fastrand::Rng::with_seed(1);
    let string = random_text(&mut rng, 3000);
    let text = Text::from(&*string);
    for encoding in [Encoding::Utf8, Encoding::Utf16, Encoding::Utf32] {
        let (mut locator, mut counted) = (Locator::new(&text, encoding), Position::default());
        for (at, c) in string
            .char_indices()
            .filter(|&(at, _)| !string[at..].starts_with("\n") || !string[..at].ends_with('\r'))
        {
            if rng.usize(..4) == 0 {
                assert_eq!((locator.position(at), text.offset(counted, encoding)), (counted, at));
            }
            let width = [c.len_utf8(), c.len_utf16(), 1][encoding as usize];
            counted = match c {
                '\n' | '\r' => Position { line: counted.line + 1, column: 0 },
                _ => Position { column: counted.column + width, ..counted },
            };
        }
    }
}

#[test]
fn a_change_set_covers_every_change() {
    let mut rng = fastrand::Rng::with_seed(2);
    let old: Vec<u32> = (1..=5000).collect();
    let (mut new, mut changes) = (old.clone(), ChangeSet::default());
    for _ in 0..200 {
        let (start, removed, inserted) =
            (rng.usize(..new.len() - 9), rng.usize(..9), rng.usize(..9));
        new.splice(start..start + removed, vec![0; inserted]);
        changes.push(Splice { start, removed, inserted });
        let mut patched = old.clone();
        for splice in changes.splices() {
            let inserted = new[splice.start..splice.end()].to_vec();
            patched.splice(splice.start..splice.start + splice.removed, inserted);
        }
        assert!(patched == new && changes.splices().len() <= 32);
    }
}

#[test]
fn merged_edits_make_the_same_text() {
    let mut rng = fastrand::Rng::with_seed(3);
    let string = random_text(&mut rng, 3000);
    let text = Text::from(&*string);
    for max_edits in [1, 7, 1000] {
        let mut edits = Edits::new(&text, &Limits { max_edits, ..Limits::default() });
        string
            .match_indices('😀')
            .try_for_each(|(at, old)| edits.replace(at..at + old.len(), "!"))
            .unwrap();
        let (edits, mut edited) = (edits.into_vec(), string.clone());
        assert!(edits.len() <= max_edits);
        edits.into_iter().rev().for_each(|edit| edited.replace_range(edit.span, &edit.text));
        assert_eq!(edited, string.replace('😀', "!"));
    }
}

#[test]
fn no_edit_covers_a_replaced_character() {
    let mut builder = TextBuilder::new(99);
    builder.push(b"a\xFFb\xEF\xBF\xBDc");
    let text = Text::from(builder.finish().unwrap());
    let mut edits = Edits::new(&text, &Limits::default());
    [0..1, 4..5, 8..9].into_iter().try_for_each(|span| edits.replace(span, "-")).unwrap();
    // The second U+FFFD is the user's own, so it can be written again.
    assert_eq!(Vec::from_iter(edits.into_vec().into_iter().map(|edit| edit.span)), [0..1, 4..9]);
    assert_eq!(
        Edits::new(&text, &Limits::default()).replace(0..5, ""),
        Err(EditError::Undecodable { line: 1 })
    );
}

#[test]
fn a_line_ending_is_one_wherever_the_text_is_cut_or_joined() {
    let lines = |text: &str| text.replace("\r\n", "\n").matches(['\r', '\n']).count();
    let mut rng = fastrand::Rng::with_seed(1);
    let mut model: String =
        (0..40_000).map(|_| ["\r\n", "\r\n", "\r", "x"][rng.usize(..4)]).collect();
    let built = [1, 2, 7, 1023, 1024, 1025].map(|size| {
        let mut builder = TextBuilder::new(usize::MAX);
        model.as_bytes().chunks(size).for_each(|bytes| builder.push(bytes));
        let text = Text::from(builder.finish().unwrap());
        assert!(text.to_string() == model);
        assert_eq!(text.line_of(text.len()), lines(&model), "in pieces of {size}");
        text
    });
    let [mut text, ..] = built;
    for _ in 0..300 {
        // Near a place where the rope's pieces meet.
        let start = text.rope.chunk(rng.usize(..model.len())).1.saturating_sub(rng.usize(..3));
        let span = start..model.len().min(start + [0, 1, 2, 300][rng.usize(..4)]);
        let new = ["", "\r", "\n", "\n\r"][rng.usize(..4)].repeat([1, 600][rng.usize(..2)]);
        text.replace(span.clone(), &Fragment::from(&*new));
        model.replace_range(span, &new);
        assert_eq!(text.line_of(text.len()), lines(&model));
    }
}
