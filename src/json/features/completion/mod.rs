//! Completion of keys and values: from every viable branch of the schemas, or else from the
//! document's own look-alikes.

mod insert;
mod keys;
mod look_alikes;
mod place;
mod values;

use foldhash::HashMap;

use self::insert::Insert;
use self::place::{Place, Slot};
use crate::json::explore::{Applied, Domain, Target};
use crate::json::tree::{Item, Tree};
use crate::lang::{Completion, CompletionKind, Context, Result};
use crate::limits::Capped;
use crate::schema::{Effort, Schema, Schemas};
use crate::text::{Edit, clip};

/// The items of a container that are looked at, to leave out what it already has.
const MAX_SIBLINGS: usize = 20_000;
const LABEL_CHARS: usize = 200;

pub fn completions(
    tree: &Tree<'_>,
    schemas: Option<&Schemas>,
    offset: usize,
    cx: &Context,
    out: &mut Capped<Completion>,
) -> Result<()> {
    let Some(place) = Place::at(tree, offset) else { return Ok(()) };
    let mut offers = Offers {
        place: &place,
        is_one_line: tree.index.rules.lines,
        found: Capped::new(out.room()),
        by_text: HashMap::default(),
        spare_bytes: out.room().saturating_mul(Completion::SHARE_BYTES),
        lent: None,
    };
    match schemas.filter(|schemas| schemas.roots().next().is_some()) {
        Some(schemas) => from_schemas(tree, schemas, cx, &mut offers)?,
        None => look_alikes::offer(tree, &mut offers),
    }
    if matches!(&place.slot, Slot::Member(key) if key == "$schema") && place.path.len() == 1 {
        values::meta_schemas(&mut offers);
    }
    if offers.found.is_cut() {
        out.cut();
    }
    out.extend(offers.found.into_vec());
    Ok(())
}

fn from_schemas(
    tree: &Tree<'_>,
    schemas: &Schemas,
    cx: &Context,
    offers: &mut Offers<'_>,
) -> Result<()> {
    let (place, effort) = (offers.place, &Effort::new(cx));
    if matches!(place.slot, Slot::Root) {
        values::offer(
            &Schema::expand_all(schemas.roots()),
            &allowed(tree, schemas, place, effort)?,
            offers,
        );
        return Ok(());
    }
    let around = schemas.at(tree, &place.path, place.typed.as_ref(), effort)?;
    let own: Vec<Schema<'_>> = match &place.slot {
        Slot::Key => {
            offers.leave_out(
                place.siblings(tree).filter_map(|item| Some(item.key?.content().into())),
            );
            return keys::offer(&around, effort, offers);
        }
        Slot::Member(key) => around.iter().flat_map(|schema| schema.for_key(key, effort)).collect(),
        Slot::Item(index) => {
            if around.iter().any(|schema| is_set(*schema, "uniqueItems")) {
                offers.leave_out(place.siblings(tree).map(|item| item.value.written().into()));
            }
            around.iter().filter_map(|schema| schema.for_index(*index)).collect()
        }
        Slot::Root => Vec::new(),
    };
    let own = Schema::expand_all(own);
    // One schema cannot contradict itself.
    let allowed =
        if own.len() > 1 { allowed(tree, schemas, place, effort)? } else { Domain::everything() };
    values::offer(&own, &allowed, offers);
    Ok(())
}

/// The values that all the schemas which surely apply at the cursor let through.
fn allowed<'a>(
    tree: &Tree<'_>,
    schemas: &'a Schemas,
    place: &Place,
    effort: &Effort<'_>,
) -> Result<Domain<'a>> {
    let step = |item: &Item| match &item.key {
        Some(key) => key.content().into_owned(),
        None => tree.position(item).to_string(),
    };
    let mut steps: Vec<String> = place.path.iter().skip(1).map(step).collect();
    match &place.slot {
        Slot::Member(key) => steps.push(key.clone()),
        Slot::Item(index) => steps.push(index.to_string()),
        Slot::Root | Slot::Key => {}
    }
    let target = Target(place.path.iter().chain(&place.typed).cloned().collect());
    let domain = Applied::at(tree, schemas, &target, &steps, false, effort)?.domain(effort);
    // Where the schemas contradict one another, some suggestions are better than none.
    Ok(if domain.is_empty() { Domain::everything() } else { domain })
}

/// Text for one line of the menu.
fn brief(text: &str) -> String {
    clip(text, LABEL_CHARS)
}

fn is_set(schema: Schema<'_>, keyword: &str) -> bool {
    schema.get(keyword).and_then(|value| value.as_bool()) == Some(true)
}

/// The completions so far, each once.
struct Offers<'a> {
    place: &'a Place,
    /// Whether a line break would end the record.
    is_one_line: bool,
    found: Capped<Completion>,
    /// The index of each in `found`, or `None` for one that the document already has.
    by_text: HashMap<String, Option<usize>>,
    spare_bytes: usize,
    /// The one that was last given out to be described, and how much of it is paid for.
    lent: Option<(usize, usize)>,
}

impl Offers<'_> {
    fn leave_out(&mut self, present: impl Iterator<Item = String>) {
        self.by_text.extend(present.map(|text| (text, None)));
    }

    /// Offers `text`, unless it is there already. Gives the completion, to describe it further.
    fn add(
        &mut self,
        text: &str,
        kind: CompletionKind,
        insert: impl FnOnce() -> Insert,
    ) -> Option<&mut Completion> {
        if let Some((at, paid)) = self.lent.take() {
            let added = self.found.items()[at].bytes().saturating_sub(paid);
            self.spare_bytes = self.spare_bytes.saturating_sub(added);
        }
        if self.spare_bytes == 0 {
            self.found.cut();
            return None;
        } else if let Some(&known) = self.by_text.get(text) {
            self.lent = Some((known?, self.found.items()[known?].bytes()));
            return self.found.get_mut(known?);
        }
        let at = self.found.items().len();
        let insert = if self.found.room() > 0 { insert() } else { Insert::default() };
        let Place { span, comma_at, needs_comma, .. } = self.place;
        let comma = |is_needed: bool| if is_needed { "," } else { "" };
        // An editor takes no second edit at the very place of the first.
        let start = Insert::default().text(comma(*comma_at == Some(span.start)));
        let insert = start.then(insert).text(comma(*needs_comma));
        let Insert { plain, snippet, suggests_next } =
            if self.is_one_line { insert.on_one_line() } else { insert };
        let label = if text.is_empty() { "\"\"".into() } else { brief(text) };
        let completion = Completion {
            snippet,
            suggests_next,
            text: Some(plain),
            also: comma_at
                .filter(|&at| at < span.start)
                .map(|at| Edit { span: at..at, text: ",".into() }),
            ..Completion::new(label, kind, span.clone())
        };
        self.found.push(completion).then(|| self.by_text.insert(text.into(), Some(at)))?;
        self.lent = Some((at, 0));
        self.found.get_mut(at)
    }
}
