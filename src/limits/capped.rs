//! A list of results with a maximum length, which tells its producer when to stop.

/// Collects items up to a cap, and remembers whether any were left out.
///
/// ```
/// let mut list = plimsoll::limits::Capped::new(1);
/// assert!(list.push('a') && !list.is_cut());
/// assert!(!list.push('b') && list.is_cut());
/// assert_eq!(list.into_vec(), ['a']);
/// ```
#[derive(Clone, Debug)]
pub struct Capped<T> {
    items: Vec<T>,
    cap: usize,
    cut: bool,
}

impl<T> Capped<T> {
    /// An empty list that takes at most `cap` items.
    pub fn new(cap: usize) -> Self {
        Capped { items: Vec::new(), cap, cut: false }
    }

    /// Adds an item. Returns `false`, which means "stop looking", when it did not fit.
    pub fn push(&mut self, item: T) -> bool {
        let fits = self.room() > 0;
        if fits {
            self.items.push(item);
        } else {
            self.cut = true;
        }
        fits
    }

    /// How many more items fit.
    pub fn room(&self) -> usize {
        self.cap - self.items.len()
    }

    /// Records that items were left out without being offered.
    pub fn cut(&mut self) {
        self.cut = true;
    }

    /// Whether any item was left out.
    pub fn is_cut(&self) -> bool {
        self.cut
    }

    /// The items so far.
    pub fn items(&self) -> &[T] {
        &self.items
    }

    /// One of the items so far.
    pub fn get_mut(&mut self, at: usize) -> Option<&mut T> {
        self.items.get_mut(at)
    }

    /// Lowers the cap to `cap`, if one is given, but not below the items so far.
    pub fn narrow(&mut self, cap: Option<usize>) {
        self.cap = cap.map_or(self.cap, |cap| cap.clamp(self.items.len(), self.cap));
    }

    /// The items.
    pub fn into_vec(self) -> Vec<T> {
        self.items
    }
}

impl<T> Extend<T> for Capped<T> {
    /// Stops drawing from `items` at the first that does not fit.
    fn extend<I: IntoIterator<Item = T>>(&mut self, items: I) {
        items.into_iter().all(|item| self.push(item));
    }
}
