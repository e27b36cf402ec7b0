//! Figures as the cells of a table, and the targets that they meet or miss.

pub const MIB: f64 = (1 << 20) as f64;

/// Three significant digits, or all that come before the point.
fn rounded(number: f64) -> String {
    let decimals = (2.0 - number.log10().floor()).clamp(0.0, 3.0) as usize;
    format!("{number:.decimals$}")
}

pub fn time(seconds: f64) -> String {
    if seconds < 1.0 { rounded(seconds * 1e3) + " ms" } else { rounded(seconds) + " s" }
}

pub fn memory(bytes: f64) -> String {
    rounded(bytes / MIB) + " MiB"
}

pub fn times(ratio: f64) -> String {
    rounded(ratio) + "x"
}

/// A figure, and its ratio to plimsoll's if that is given.
pub fn cell(figure: Option<f64>, ours: Option<f64>, show: fn(f64) -> String) -> String {
    match (figure, ours) {
        (Some(figure), Some(ours)) => format!("{} ({})", show(figure), times(figure / ours)),
        (Some(figure), None) => show(figure),
        (None, _) => "not measured".into(),
    }
}

#[derive(Default)]
pub struct Targets {
    met: usize,
    pub missed: Vec<String>,
}

impl Targets {
    /// Prints the verdict, and returns whether every target that could be judged is met.
    pub fn finish(self) -> bool {
        println!("\nTargets: {} met, {} missed.", self.met, self.missed.len());
        self.missed.iter().for_each(|miss| println!("- {miss}"));
        self.missed.is_empty()
    }

    pub fn at_least(&mut self, what: &str, ratio: f64, target: f64) {
        self.judge(ratio >= target, format!("{what} is {} faster, not {target}x", times(ratio)));
    }

    pub fn at_most(&mut self, what: &str, figure: f64, target: f64, show: fn(f64) -> String) {
        self.judge(figure <= target, format!("{what} is {}, over {}", show(figure), show(target)));
    }

    fn judge(&mut self, is_met: bool, miss: String) {
        if is_met { self.met += 1 } else { self.missed.push(miss) }
    }
}
