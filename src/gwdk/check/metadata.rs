//! Checks the values of metadata lines, and how they combine.

use crate::gwdk::problem::{PARSE, Problems, Quote};
use crate::gwdk::steps::step;
use crate::gwdk::syntax::{
    Decl, File, FileKind, Unique, check_error_page, is_boolean, is_identifier, list, string_end,
    trim, unquote,
};
use crate::gwdk::vocabulary::outer::STRUCTURED_DATA;
use crate::lang::Severity;

pub fn check(file: &File, problems: &mut Problems<'_>) {
    let mut structured_data = Unique::default();
    for line in file.lines.iter().filter(|line| line.keyword.is_allowed_in(file.kind)) {
        let Decl::Metadata(written) = line.decl else { continue };
        let (word, written) = (line.keyword.word, &file.source[written]);
        let value = unquote(written);
        step();
        if let Some(comment) = trailing_comment(written) {
            let message = "This comment becomes a part of the value. Give it a line of its own.";
            problems.warning("trailing_comment", comment, message);
        }
        match word {
            "page" | "component" if !is_identifier(written) => {
                let message = format_args!("`{word}` takes its value verbatim: write a bare name.");
                problems.warning(PARSE, written, message);
            }
            "noindex" if !value.is_empty() && !is_boolean(value) => {
                problems.error(PARSE, written, "`noindex` takes nothing, `true` or `false`.");
            }
            "preload" | "prefetch" => resource(written, problems),
            "jsonld" if STRUCTURED_DATA.has(value) => {
                structured_data.add(value, "duplicate_structured_data", "kind", problems);
            }
            "jsonld" => {
                let message = format_args!("The structured data must be {STRUCTURED_DATA}.");
                let problem = problems.error("invalid_structured_data", value, message);
                problem.suggest_from(STRUCTURED_DATA);
            }
            "revalidate" if whole_seconds(value).is_none() => {
                let message = "Expected a positive number of whole seconds, such as `60` or `5m`.";
                problems.error(PARSE, written, message);
            }
            "error" => check_error_page(value, problems),
            "layout" if file.kind == FileKind::Layout => {
                for own in list(written, false).filter(|&parent| parent == &*file.stem) {
                    problems.error("layout_self_reference", own, "A layout cannot wrap itself.");
                }
            }
            _ => {}
        }
    }
    if file.kind == FileKind::Page {
        guards(file, problems);
        style_sheets(file, problems);
        revalidation(file, problems);
    }
}

fn trailing_comment(value: &str) -> Option<&str> {
    let start = match value.starts_with('"') {
        true => string_end(value.as_bytes(), 0).ok()?,
        false => value.find(" // ")?,
    };
    Some(trim(&value[start..])).filter(|rest| rest.starts_with("//"))
}

fn resource(value: &str, problems: &mut Problems<'_>) {
    let end = match value.starts_with('"') {
        true => string_end(value.as_bytes(), 0).unwrap_or_else(|end| end),
        false => value.find([' ', '\t']).unwrap_or(value.len()),
    };
    let (url, rest) = value.split_at(end);
    let is_web =
        |scheme: &str| ["http", "https"].iter().any(|web| scheme.eq_ignore_ascii_case(web));
    if !super::attributes::is_safe_url(unquote(url), is_web) {
        problems.error(PARSE, url, "The URL must be relative or http(s), and not start with `//`.");
    }
    let words: Vec<&str> = rest.split_ascii_whitespace().take(3).collect();
    if !matches!(words[..], [] | [_] | ["as", _]) || words == ["as"] {
        problems.error(PARSE, trim(rest), "Only a type may follow the URL, as in `as font`.");
    }
}

/// The seconds in a number or a Go duration, if they are whole and positive.
fn whole_seconds(value: &str) -> Option<f64> {
    let is_digit = |c: char| c.is_ascii_digit() || c == '.';
    let mut rest = value;
    let mut seconds = 0.0;
    if value.bytes().all(|byte| byte.is_ascii_digit()) {
        (rest, seconds) = ("", value.parse().ok()?);
    }
    while !rest.is_empty() {
        let (number, after) = rest.split_at(rest.find(|c| !is_digit(c))?);
        let (unit, after) = after.split_at(after.find(is_digit).unwrap_or(after.len()));
        let number: f64 = number.parse().ok()?;
        seconds += match unit {
            "h" => number * 3600.0,
            "m" => number * 60.0,
            "s" => number,
            "ms" => number / 1e3,
            "us" | "µs" => number / 1e6,
            "ns" => number / 1e9,
            _ => return None,
        };
        rest = after;
    }
    Some(seconds).filter(|seconds| *seconds >= 1.0 && (seconds - seconds.round()).abs() < 1e-9)
}

fn guards(file: &File, problems: &mut Problems<'_>) {
    if file.lines_of("guard").next().is_none() {
        let has_endpoints =
            file.lines.iter().any(|line| matches!(line.decl, Decl::Endpoint { .. }));
        let severity = if has_endpoints { Severity::Error } else { Severity::Warning };
        let message = "The page has no guard. Write `guard public` if anyone may reach it.";
        let route = file.lines_of("route").next().map(|line| line.at);
        let problem =
            problems.report(severity, "missing_page_guard", route.unwrap_or(file.head()), message);
        if let Some(route) = route {
            let end = &file.source[route][route.span().len()..];
            problem.fix("Add `guard public`", end, "\nguard public");
        }
    }
    let guards = || file.values("guard").flat_map(|value| list(value, false));
    let public = guards().find(|&guard| guard == "public");
    let is_static = !file.is_request_time();
    for guard in guards().filter(|&guard| guard != "public") {
        if let Some(public) = public {
            let message = format_args!("A `public` page cannot have the guard {}.", Quote(guard));
            problems.error("public_guard_exclusive", guard, message).related(public);
        } else if is_static {
            let message = "A static page cannot enforce a guard. Give it a `server` block.";
            let problem = problems.error("guard_requires_request_render", guard, message);
            problem.suggest_from(["public"]);
        }
    }
}

fn style_sheets(file: &File, problems: &mut Problems<'_>) {
    let sheets = || file.values("css").flat_map(|value| list(value, true));
    let has_others = sheets().any(|sheet| sheet != "none");
    let mut unique = Unique::default();
    for sheet in sheets() {
        if !is_identifier(sheet) {
            let message = "A page selects CSS by name, not by path.";
            problems.error("invalid_css_selection", sheet, message);
        } else if sheet == "none" && has_others {
            problems.error("invalid_css_selection", sheet, "`none` must be the only selection.");
        } else {
            unique.add(sheet, "duplicate_css_selection", "selection", problems);
        }
    }
}

fn revalidation(file: &File, problems: &mut Problems<'_>) {
    let Some(line) = file.lines_of("revalidate").next_back() else { return };
    match file.value("cache") {
        None if !file.has_broken("cache") => {
            let message = "`revalidate` needs a `cache` line.";
            problems.error("revalidate_requires_cache", line.at, message);
        }
        Some(cache) if cache.to_ascii_lowercase().contains("stale-while-revalidate") => {
            let message = "The `cache` policy sets stale-while-revalidate already.";
            problems.error("duplicate_revalidate_policy", line.at, message).related(cache);
        }
        _ => {}
    }
}
