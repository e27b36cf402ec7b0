//! Reading only the near parts of a large container, so that a hover or a completion costs the same at
//! any size.

use std::ops::Range;

use super::evaluator::{Evaluator, Items, NodeRef};
use super::task::ItemTask;
use super::verdict::{Aggregate, Verdict};
use crate::values::Type;

impl<'a> Evaluator<'a> {
    /// The aggregate of the items that start near the cursor, near the container's start, or near an
    /// object's end, since the key that tells branches apart mostly comes first or last.
    ///
    /// Nearness is measured in bytes. Where blocks end depends on past edits, and must not show.
    #[inline(never)]
    pub(super) fn sample<const FAIL_FAST: bool>(
        &mut self,
        task: ItemTask<'a, '_>,
        node: NodeRef<'_>,
        cursor: usize,
    ) -> Aggregate {
        const NEAR_BYTES: usize = 16 * 1024;
        let span = self.span(node);
        let end = Some(span.end).filter(|_| node.kind() == Type::Object);
        let cursor = Some(cursor).filter(|cursor| span.contains(cursor));
        let (mut aggregate, mut covered) = (Aggregate::default(), span.start);
        for centre in [Some(span.start), cursor, end].into_iter().flatten() {
            let near = centre.saturating_sub(NEAR_BYTES).max(covered)..centre + NEAR_BYTES;
            if covered > span.end {
                break;
            } else if near.start > covered {
                aggregate.verdict |= Verdict::UNCERTAIN;
                // Past a gap the items' places are not known.
                if aggregate.count < task.positional_items() {
                    break;
                }
            }
            covered = near.end;
            self.visit_range::<FAIL_FAST>(task, node, near, &mut aggregate);
        }
        aggregate.verdict |= if covered <= span.end { Verdict::UNCERTAIN } else { Verdict::PASS };
        aggregate
    }

    /// Adds the items of a container that start in a range of the document.
    fn visit_range<const FAIL_FAST: bool>(
        &mut self,
        task: ItemTask<'a, '_>,
        node: NodeRef<'_>,
        range: Range<usize>,
        aggregate: &mut Aggregate,
    ) {
        let mut add = |this: &mut Self, items: Items<'_>| {
            if !this.is_settled::<FAIL_FAST>(aggregate.verdict) {
                let later =
                    this.visit_some::<FAIL_FAST>(task, items.starting_in(&range), aggregate.count);
                this.join(task, aggregate, &later);
            }
        };
        add(self, node.items());
        if node.is_large() {
            let blocks = &self.run.blocks;
            // A token that a repair supplied is empty, and may lie at the very end of its block.
            let first = blocks.index_at(range.start.saturating_sub(1)).max(node.tape.block + 1);
            let end = blocks.index_at(range.end).min(self.last_block(node)) + 1;
            for (block, _) in blocks.reaching(first.min(end)..end, node.level()) {
                let tape = self.tape(block);
                add(self, tape.share(node.level(), false));
            }
        }
    }
}
