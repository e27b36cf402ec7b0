//! The keywords for objects.

use super::fold::Job;
use super::sheet::{Items, Spot};
use super::verdict::Tally;
use super::{Mode, SKIPS, Verdict, Walker};
use crate::json::syntax::Type;
use crate::schema::report::{Breach, Fix, Note};
use crate::schema::rules::{Id, Objects, Types};
use crate::schema::spelling;

impl<'a> Walker<'a> {
    #[inline]
    pub(super) fn object<const QUICK: bool>(
        &mut self,
        id: Id,
        objects: &'a Objects,
        spot: Spot<'_>,
    ) -> Verdict {
        let first = self.found.len();
        let tally = self.fold::<QUICK>(Job::Members(id, objects), spot);
        let mut verdict = tally.verdict;
        if !QUICK && self.found.len() > first {
            self.review_suggestions(first, objects, &tally);
        }
        if self.is_settled::<QUICK>(verdict) {
            return verdict;
        }
        self.pay(objects.required.len() / 4 + objects.requires.len());
        for &name in objects.required.iter().filter(|&&name| !tally.has_name(name)) {
            let breach =
                Breach::Missing { key: &objects.names[name as usize].text, needed_by: None };
            verdict |= self.lack::<QUICK>(id, spot, breach);
        }
        for (cause, names) in objects.requires.iter().filter(|one| tally.has_name(one.0)) {
            self.pay(names.len());
            for &name in names.iter().filter(|&&name| !tally.has_name(name)) {
                let [key, cause] = [name, *cause].map(|name| &*objects.names[name as usize].text);
                verdict |=
                    self.lack::<QUICK>(id, spot, Breach::Missing { key, needed_by: Some(cause) });
            }
        }
        verdict | self.count::<QUICK>(id, spot, "key", objects.count, tally.count)
    }

    pub(super) fn tally_members<const QUICK: bool>(
        &mut self,
        id: Id,
        objects: &'a Objects,
        items: Items<'_>,
    ) -> Tally {
        let (mut tally, mut verdict, mut next) = (Tally::default(), Verdict::PASS, 0);
        tally.count = self.each(items, |this, key, value| {
            let text = key.content();
            // Keys mostly come in the schema's order, or else in that of the object before.
            let skip = &mut this.skips[(id as usize * 17 + next) % SKIPS];
            let guess = next.wrapping_add_signed(isize::from(*skip));
            let name = match objects.names.get(guess) {
                Some(name) if *name.text == *text => Some(guess),
                _ => objects.find(&text).inspect(|name| *skip = name.wrapping_sub(next) as i16),
            };
            let own = name.and_then(|name| objects.names[name].rule);
            if key.start() == this.typed || key.kind() == Type::Missing {
                verdict |= if own.is_some() { Verdict::DOUBT } else { Verdict::PASS };
                return true;
            }
            if let Some(name) = name {
                tally.add_name(name);
                next = name + 1;
            }
            if let Some(own) = own {
                let of_value = this.member::<QUICK>(id, own, &[], key, value);
                verdict |= of_value.of_item::<QUICK>();
                if !QUICK {
                    verdict |= Verdict::KNOWN_KEY | of_value.evidence();
                }
            }
            if own.is_none() || !objects.patterns.is_empty() || objects.keys.is_some() {
                verdict |= this.other_keywords::<QUICK>(id, objects, (&text, name), key, value);
            }
            !this.is_settled::<QUICK>(verdict)
        });
        Tally { verdict, ..tally }
    }

    /// Applies the keywords that do not name keys to a member, given its key's text and name.
    fn other_keywords<const QUICK: bool>(
        &mut self,
        id: Id,
        objects: &'a Objects,
        (text, name): (&str, Option<usize>),
        key: Spot<'_>,
        value: Spot<'_>,
    ) -> Verdict {
        let mut is_described = name.is_some_and(|name| objects.names[name].rule.is_some());
        let mut verdict = Verdict::PASS;
        self.pay(objects.patterns.len());
        if let Some(keys) = objects.keys {
            verdict |= self.enter::<QUICK>(keys, key, key).of_item::<QUICK>();
        }
        for (pattern, rule) in &objects.patterns {
            match self.matches(pattern, text, key) {
                Some(true) => {
                    verdict |= self.member::<QUICK>(id, *rule, &[], key, value).of_item::<QUICK>()
                }
                Some(false) => continue,
                None => verdict |= Verdict::DOUBT,
            }
            is_described = true;
        }
        if is_described {
            return verdict;
        }
        if let Some(rule) = objects.additional {
            verdict |= self.member::<QUICK>(id, rule, &[id], key, value).of_item::<QUICK>();
        }
        // Where other keys have a schema of their own, they are the user's to choose.
        let is_open = || objects.additional.is_none_or(|rule| self.set.rule(rule).is_trivial());
        let is_asked = matches!(self.mode::<QUICK>(), Mode::Quick | Mode::Remarks);
        if name.is_none() && is_asked && !objects.names.is_empty() && is_open() {
            verdict |= self.slip::<QUICK>(objects, text, key);
        }
        verdict
    }

    /// Applies a rule of `owner` to a member's value. If the rule is `false` the key is at fault,
    /// and may be a misspelling of one that the `known` rules have.
    #[inline]
    pub(super) fn member<const QUICK: bool>(
        &mut self,
        owner: Id,
        id: Id,
        known: &[Id],
        key: Spot<'_>,
        value: Spot<'_>,
    ) -> Verdict {
        if self.set.rule(self.set.rule(id).effective).types != Types::NONE {
            return self.enter::<QUICK>(id, key, value);
        }
        self.breach::<QUICK>(owner, key, Breach::Forbidden(known))
    }

    /// Remarks on a key that is allowed, but is nearly one that the schema knows.
    fn slip<const QUICK: bool>(&mut self, objects: &Objects, text: &str, key: Spot<'_>) -> Verdict {
        let mut work = 0;
        let meant = objects.nearest(text, spelling::edits_for_hint(text), &mut work);
        self.pay(work);
        let Some(meant) = meant.filter(|meant| !spelling::is_variant(text, meant)) else {
            return Verdict::PASS;
        };
        if !QUICK {
            self.report(key.span(), Note::slip(text, meant));
        }
        Verdict::REMARK
    }

    /// Withdraws guesses at an object's keys that the whole object shows to be wrong: the key that
    /// was guessed is there too, or another schema for the object knows the one that was written.
    fn review_suggestions(&mut self, first: usize, objects: &Objects, tally: &Tally) {
        let mut others = None;
        for mut finding in self.found.split_off(first) {
            if let Some(Fix::Key { written, meant }) = &finding.note.fix
                && finding.depth == self.entry.depth
            {
                let is_there = self.halt.is_none()
                    && objects.find(meant).is_some_and(|name| tally.has_name(name as u32));
                if self.mode == Mode::Remarks {
                    let schema = self.set.schema(self.entry.rule);
                    let others = others
                        .get_or_insert_with(|| schema.map_or(Vec::new(), |one| one.expanded()));
                    self.pay(others.len());
                    if is_there || others.iter().any(|other| other.names_key(written)) {
                        continue;
                    }
                } else if is_there {
                    finding.note = finding.note.without_fix().into();
                }
            }
            self.found.push(finding);
        }
    }

    /// Which of a rule's names are among some members.
    pub(super) fn tally_names(&mut self, objects: &Objects, items: Items<'_>) -> Tally {
        let mut tally = Tally::default();
        self.each(items, |_, key, _| {
            objects.find(&key.content()).into_iter().for_each(|name| tally.add_name(name));
            true
        });
        tally
    }
}
