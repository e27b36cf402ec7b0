//! One version of a YAML text with its JSON and that JSON's index.

use std::rc::Rc;
use std::sync::Arc;

use super::lower::{Lowered, Options, SourceLookup};
use crate::json::{LoweredIndex, ParseCache};
use crate::limits::{Cancel, Cancelled};
use crate::text::{ChangeSet, Span, Splice, Text};
use crate::values::Tree;

/// What is kept between requests.
#[derive(Clone)]
pub struct Analysis {
    pub lowered: Arc<Lowered>,
    pub index: LoweredIndex,
}

impl Analysis {
    pub fn build(
        text: &Text,
        options: Options,
        cache: &ParseCache,
        cancel: &Cancel,
    ) -> Result<Self, Cancelled> {
        // An alias can put one deep node inside another. The index passes over what is deeper still.
        let max_depth = options.bounds.max_depth.saturating_add(1);
        let lowered = Lowered::build(text, Arc::new(options), cancel)?;
        let index = LoweredIndex::build(&lowered.json, max_depth, cache, cancel)?;
        Ok(Analysis { lowered: Arc::new(lowered), index })
    }

    pub fn updated(
        &self,
        text: &Text,
        changes: &ChangeSet,
        cancel: &Cancel,
    ) -> Result<Self, Cancelled> {
        let (lowered, json_changes) = self.lowered.updated(text, changes, cancel)?;
        let index = self.index.updated(&lowered.json, &json_changes, cancel)?;
        Ok(Analysis { lowered: Arc::new(lowered), index })
    }
}

/// An analysis with what one request needs to move about in it.
#[derive(Clone)]
pub struct Parsed {
    pub text: Text,
    pub analysis: Analysis,
    pub lookup: Rc<SourceLookup>,
    pub tree: Rc<Tree>,
}

impl Parsed {
    pub fn new(text: &Text, analysis: Analysis) -> Parsed {
        let lookup = Rc::new(SourceLookup::new(analysis.lowered.clone(), text));
        let tree = analysis.index.tree(&analysis.lowered.json, lookup.clone());
        Parsed { text: text.clone(), analysis, lookup, tree: Rc::new(tree) }
    }

    /// The text as it would be with `new` in the place of `span`. It costs as much as a keystroke.
    pub fn with_edit(&self, span: Span, new: &str, cancel: &Cancel) -> Result<Parsed, Cancelled> {
        let changes = ChangeSet::from_iter([Splice {
            start: span.start,
            removed: span.len(),
            inserted: new.len(),
        }]);
        let mut text = self.text.clone();
        text.replace(span, &new.into());
        Ok(Parsed::new(&text, self.analysis.updated(&text, &changes, cancel)?))
    }

    /// The line that holds `offset`, without its line ending.
    pub fn line_at(&self, offset: usize) -> Span {
        self.text.line(self.text.line_of(offset))
    }
}
