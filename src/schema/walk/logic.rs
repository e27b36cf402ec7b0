//! The keywords that combine schemas, and the choice of the branch that the user meant.

use foldhash::HashMap;

use super::fold::Job;
use super::sheet::Spot;
use super::{Mode, Verdict, Walker};
use crate::json::syntax::Type;
use crate::schema::Schemas;
use crate::schema::report::Breach;
use crate::schema::rules::{Choice, Id, Logic, Tag, UNKNOWN};

/// How many rules, and names in each, are looked through for a branch's tag.
const TAG_SEARCH: usize = 32;

impl<'a> Walker<'a> {
    pub(super) fn logic<const QUICK: bool>(
        &mut self,
        id: Id,
        logic: &'a Logic,
        spot: Spot<'_>,
    ) -> Verdict {
        let mut verdict = Verdict::PASS;
        for choice in &logic.choices {
            verdict |= self.choice::<QUICK>(id, choice, spot);
            if self.is_settled::<QUICK>(verdict) {
                return verdict;
            }
        }
        if let Some(not) = logic.not {
            verdict |= match self.apply::<true>(not, spot) {
                inner if inner.fails() => Verdict::PASS,
                inner if inner.surely_passes() => self.breach::<QUICK>(id, spot, Breach::Not(not)),
                _ => Verdict::DOUBT,
            };
        }
        if let Some(condition) = logic.condition {
            let test = self.apply::<true>(condition, spot);
            verdict |= match if test.fails() { logic.otherwise } else { logic.then } {
                _ if !test.fails() && !test.surely_passes() => Verdict::DOUBT,
                Some(branch) => self.apply::<QUICK>(branch, spot),
                None => Verdict::PASS,
            };
        }
        if !logic.dependents.is_empty() {
            for dependent in self.dependents(id, logic, spot) {
                verdict |= self.apply::<QUICK>(dependent, spot);
            }
        }
        let rest = logic.unevaluated(spot.kind()).filter(|_| !self.is_settled::<QUICK>(verdict));
        rest.map_or(verdict, |rest| verdict | self.unevaluated::<QUICK>(id, rest, spot))
    }

    /// The rules that an object's keys bring in.
    pub(super) fn dependents(&mut self, id: Id, logic: &Logic, spot: Spot<'_>) -> Vec<Id> {
        let objects = self.set.rule(id).objects.as_ref();
        let Some(objects) =
            objects.filter(|_| spot.kind() == Type::Object && !logic.dependents.is_empty())
        else {
            return Vec::new();
        };
        self.pay(logic.dependents.len());
        let tally = self.fold::<true>(Job::Names(id, objects), spot);
        logic.dependents.iter().filter(|one| tally.has_name(one.0)).map(|one| one.1).collect()
    }

    fn choice<const QUICK: bool>(&mut self, id: Id, choice: &'a Choice, spot: Spot<'_>) -> Verdict {
        let tag = self.tag(choice, spot);
        let (mut chosen, mut rival) = (None, UNKNOWN);
        let (mut sure, mut possible) = (0, 0);
        for (at, &branch) in choice.branches.iter().enumerate() {
            if !self.pay(1) {
                return Verdict::FAIL;
            }
            if let Some((tag, value)) = tag
                && tag.rules[at].is_some_and(|rule| self.apply::<true>(rule, value).fails())
            {
                continue;
            }
            let verdict = self.apply::<true>(branch, spot);
            if verdict.fails() {
                continue;
            }
            if sure == 1 && verdict.surely_passes() {
                rival = branch;
            }
            if chosen.is_none() || (sure == 0 && verdict.surely_passes()) {
                chosen = Some((branch, verdict));
            }
            (sure, possible) = (sure + usize::from(verdict.surely_passes()), possible + 1);
            if sure > usize::from(choice.is_exclusive) {
                break;
            }
        }
        let verdict = match chosen {
            None if QUICK => return Verdict::FAIL,
            None => Verdict::FAIL.only(Verdict::FAIL) | self.closest(id, choice, spot),
            // What the user is about to type may yet tell the branches apart.
            Some((first, _)) if sure > 1 && self.draft.is_none() => {
                self.breach::<QUICK>(id, spot, Breach::Several(&choice.branches, first, rival))
            }
            Some((branch, quick)) => {
                let is_done = matches!(self.mode::<QUICK>(), Mode::Quick | Mode::Faults);
                let verdict = if is_done { quick } else { self.apply::<false>(branch, spot) };
                if choice.is_exclusive && possible > 1 { verdict | Verdict::DOUBT } else { verdict }
            }
        };
        verdict.without(Verdict::CONSTANT)
    }

    /// A choice's tag with the object's value for it, by which most branches fail in one step.
    #[inline]
    fn tag<'s>(&mut self, choice: &'a Choice, spot: Spot<'s>) -> Option<(&'a Tag, Spot<'s>)> {
        if spot.kind() != Type::Object || spot.is_large() || self.draft.is_some() {
            return None;
        }
        let tag = choice.tag.get_or_init(|| find_tag(self.set, &choice.branches)).as_ref()?;
        let mut key = Spot { at: spot.at + 1, ..spot };
        while key.at < spot.node().next as usize && self.pay(key.steps()) {
            let value = Spot { at: key.at + 1, ..spot };
            if key.kind() == Type::String && *key.content() == *tag.key {
                return Some((tag, value));
            }
            key.at = value.node().next as usize;
        }
        None
    }

    /// The branches that take values of this one's type.
    pub(super) fn admitting(&self, choice: &Choice, spot: Spot<'_>) -> Vec<Id> {
        let admits = |branch: &Id| {
            let rule = self.set.rule(*branch);
            rule.admits(rule.possible, spot.kind(), || spot.written())
        };
        choice.branches.iter().copied().filter(admits).collect()
    }

    pub(super) fn scores(&mut self, branches: &[Id], spot: Spot<'_>) -> Vec<Verdict> {
        let mode = std::mem::replace(&mut self.mode, Mode::Score);
        let mut scores = Vec::with_capacity(branches.len());
        for &branch in branches {
            scores.push(self.apply::<false>(branch, spot));
        }
        self.mode = mode;
        scores
    }

    /// Applies the branch that was meant, of a choice whose branches all fail.
    fn closest(&mut self, id: Id, choice: &'a Choice, spot: Spot<'_>) -> Verdict {
        let branches = self.admitting(choice, spot);
        let breach = Breach::NoBranch(&choice.branches);
        match branches[..] {
            [] => return self.breach::<false>(id, spot, breach),
            [only] if spot.kind().is_container() => return self.apply::<false>(only, spot),
            _ => {}
        }
        let scores = self.scores(&branches, spot);
        // The first of equals wins.
        let best = (0..scores.len()).rev().max_by_key(|&at| scores[at].rank()).unwrap_or(0);
        if self.mode == Mode::Score {
            return scores[best];
        } else if scores[best].is(Verdict::UNLISTED) {
            return self.breach::<false>(id, spot, breach);
        }
        let first = self.found.len();
        let verdict = self.apply::<false>(branches[best], spot);
        // A tag that no branch takes is wrong for all of them, so all of their tags are on offer.
        if branches.len() > 1 && scores.iter().all(|score| score.is(Verdict::REFUTED)) {
            let mut work = 0;
            for finding in
                self.found[first..].iter_mut().filter(|one| one.depth == self.entry.depth + 1)
            {
                if let Some(wider) = finding.note.widened(self.set, &branches, &mut work) {
                    finding.note = wider.into();
                }
            }
            self.pay(work);
        }
        verdict
    }
}

/// The key for which the most branches list values, if more than one does.
fn find_tag(set: &Schemas, branches: &[Id]) -> Option<Tag> {
    let listing = |branch: Id| {
        let objects =
            set.conjuncts(branch).take(TAG_SEARCH).filter_map(|id| set.rule(id).objects.as_ref());
        objects.flat_map(|objects| objects.names.iter().take(TAG_SEARCH)).filter_map(|name| {
            let id = set.rule(name.rule?).effective;
            (!set.rule(id).allowed.is_empty()).then_some((&*name.text, id))
        })
    };
    // Each key's last rule, and how often that has changed.
    let mut uses: HashMap<&str, (Id, usize)> = HashMap::default();
    for (key, id) in branches.iter().flat_map(|&branch| listing(branch)) {
        let (last, variety) = uses.entry(key).or_insert((id, 0));
        *variety += usize::from(std::mem::replace(last, id) != id);
    }
    let varied = uses.into_iter().map(|(key, (_, variety))| (variety, key));
    let (_, key) = varied.max().filter(|best| best.0 > 0)?;
    let rule = |&branch: &Id| listing(branch).find(|one| one.0 == key).map(|one| one.1);
    Some(Tag { key: key.into(), rules: branches.iter().map(rule).collect() })
}
