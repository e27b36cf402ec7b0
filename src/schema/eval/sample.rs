//! Sampling a large container, so that the cost of a hover or a completion does not depend on its
//! size. If any part of the container is left unread, the result is marked as uncertain.

use std::ops::Range;

use super::evaluator::{Evaluator, Items, NodeRef};
use super::outcome::{Aggregate, MatchResult};
use super::task::ItemTask;
use crate::values::Type;

impl<'a> Evaluator<'a> {
    /// Computes the aggregate of the items that start near the cursor, near the container's start,
    /// or near an object's end. The ends are read because the key that tells branches apart usually
    /// comes first or last.
    ///
    /// Distance is measured in bytes and not in blocks, because block boundaries depend on past
    /// edits and must not affect the result.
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
                aggregate.outcome |= MatchResult::UNCERTAIN;
                // After a gap the items' indexes are unknown, so stop if they still matter.
                if aggregate.count < task.positional_items() {
                    break;
                }
            }
            covered = near.end;
            self.visit_range::<FAIL_FAST>(task, node, near, &mut aggregate);
        }
        aggregate.outcome |=
            if covered <= span.end { MatchResult::UNCERTAIN } else { MatchResult::PASS };
        aggregate
    }

    /// Adds to `aggregate` the container's items that start within a byte range of the document.
    fn visit_range<const FAIL_FAST: bool>(
        &mut self,
        task: ItemTask<'a, '_>,
        node: NodeRef<'_>,
        range: Range<usize>,
        aggregate: &mut Aggregate,
    ) {
        let mut add = |this: &mut Self, items: Items<'_>| {
            if !this.is_settled::<FAIL_FAST>(aggregate.outcome) {
                let later =
                    this.visit_some::<FAIL_FAST>(task, items.starting_in(&range), aggregate.count);
                this.join(task, aggregate, &later);
            }
        };
        add(self, node.items());
        if node.is_large() {
            let blocks = &self.run.blocks;
            // A token inserted by error recovery is empty, and may lie at the very end of its
            // block, so start looking one byte early.
            let first = blocks.index_at(range.start.saturating_sub(1)).max(node.tape.block + 1);
            let end = blocks.index_at(range.end).min(self.last_block(node)) + 1;
            for (block, _) in blocks.reaching(first.min(end)..end, node.level()) {
                let tape = self.tape(block);
                add(self, tape.share(node.level(), false));
            }
        }
    }
}
