//! The README's chart: three figures for one document, as bars to scale.

use std::fmt::Write;

use support::bench::cells::{memory, time};

use crate::measure::Figures;

const WIDTH: f64 = 720.0;
const BARS_START: f64 = 120.0;
const LONGEST_BAR: f64 = 500.0;

type Panel = (&'static str, fn(&Figures) -> f64, fn(f64) -> String);

const PANELS: [Panel; 3] = [
    ("Open to diagnostics", |it| it.open, time),
    ("Keystroke to diagnostics", |it| it.keystroke, time),
    ("Peak memory", |it| it.peak.unwrap_or(0.0), memory),
];

/// An SVG picture. The first server's bars are in colour.
pub fn draw(document: &str, servers: &[(&str, Figures)]) -> String {
    let (mut shapes, mut y) = (String::new(), 30);
    let mut add = |shape: String| writeln!(shapes, "{shape}").unwrap();
    add(format!(r##"<text x="16" y="{y}" fill="#57606a">{document}. Shorter is better.</text>"##));
    for (title, figure, show) in PANELS {
        y += 36;
        add(format!(r#"<text x="16" y="{y}" font-weight="bold">{title}</text>"#));
        let most = servers.iter().map(|(_, it)| figure(it)).fold(f64::MIN_POSITIVE, f64::max);
        for (place, (name, figures)) in servers.iter().enumerate() {
            y += 24;
            let (value, fill) = (figure(figures), if place == 0 { "#0b6bcb" } else { "#9aa4af" });
            let (length, top) = ((value / most * LONGEST_BAR).max(1.0), y - 13);
            let (label, after) = (show(value), BARS_START + length + 8.0);
            add(format!(r#"<text x="16" y="{y}">{name}</text>"#));
            add(format!(
                r#"<rect x="{BARS_START}" y="{top}" width="{length:.1}" height="16" fill="{fill}"/>"#
            ));
            add(format!(r#"<text x="{after:.1}" y="{y}">{label}</text>"#));
        }
    }
    let height = y + 20;
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" font-family="sans-serif" font-size="14" fill="#1f2328">
<rect width="100%" height="100%" rx="6" fill="#fff"/>
{shapes}</svg>
"##
    )
}
