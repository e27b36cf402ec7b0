//! The grammar of each declaration line.

use super::Decl;
use super::words::{Cursor, Expected, LineResult, is_exported, is_name, is_path};
use crate::gwdk::problem::{PARSE, Problems, Quote};
use crate::gwdk::span::Span32;
use crate::gwdk::vocabulary::Words;
use crate::gwdk::vocabulary::outer::{CORS_OPTIONS, METHODS};

/// Reads what follows the keyword `word`. Problems that leave its meaning clear go to `problems`.
pub fn parse<'a>(
    source: &str,
    word: &str,
    rest: &'a str,
    problems: &mut Problems<'_>,
) -> LineResult<'a, Decl> {
    let at = |part: &str| Span32::of(source, part);
    let words = &mut Cursor(rest);
    let decl = match word {
        "package" => Decl::Package(at(words.take("a package name", is_name)?)),
        "import" => {
            let alias = if is_name(words.peek()) { at(words.next()) } else { Span32::default() };
            let what = "one quoted import path";
            Decl::Import { alias, path: at(filled(words.quoted(what)?, what)?) }
        }
        "use" => {
            let alias = at(words.take("an alias, as in `use ui \"widgets\"`", is_name)?);
            match words.quoted("a quoted package name")? {
                package if is_name(package) => Decl::Use { alias, package: at(package) },
                other => return Err(Expected::new(other, "a package's name")),
            }
        }
        "js" => words.quoted("a quoted path, or `{`").map(|_| Decl::Script)?,
        "props" => Decl::GoFields { ty: at(go_type(words)?), init: Span32::default() },
        "state" => Decl::GoFields { ty: at(go_type(words)?), init: at(initialiser(words)?) },
        "store" => Decl::Store {
            name: at(words.take("the store's name", is_name)?),
            ty: at(go_type(words)?),
            init: at(initialiser(words)?),
            scope: match words.peek() {
                "" => None,
                _ => {
                    words.one_of(Words("persist"))?;
                    Some(at(words.quoted("\"local\" or \"session\"")?))
                }
            },
        },
        _ => endpoint(source, word, words, problems)?,
    };
    words.end().map(|()| decl)
}

fn filled<'a>(text: &'a str, what: &'static str) -> LineResult<'a> {
    if text.is_empty() { Err(Expected::new(text, what)) } else { Ok(text) }
}

fn go_type<'a>(words: &mut Cursor<'a>) -> LineResult<'a> {
    let is_qualified = |ty: &str| ty.split_once('.').is_some_and(|(a, b)| is_name(a) && is_name(b));
    words.take("a Go type, as `alias.Type`", is_qualified)
}

fn initialiser<'a>(words: &mut Cursor<'a>) -> LineResult<'a> {
    words.take("`= alias.Init()`", |word| word == "=")?;
    let function = words.take("a Go function", is_path)?;
    words.mark("`(`")?;
    words.mark("`)`").map(|_| function)
}

fn endpoint<'a>(
    source: &str,
    word: &str,
    words: &mut Cursor<'a>,
    problems: &mut Problems<'_>,
) -> LineResult<'a, Decl> {
    let name = words.take("the name of a Go function", is_name)?;
    if !is_exported(name) {
        let code = if word == "fragment" { "invalid_backend_handler_name" } else { PARSE };
        let message = format_args!("{} must name an exported Go function.", Quote(name));
        let exported = name[..1].to_ascii_uppercase() + &name[1..];
        problems.error(code, name, message).suggest_from([exported.as_str()]);
    }
    let method = words.one_of(match word {
        "act" => Words("POST"),
        "fragment" => Words("GET"),
        _ => METHODS,
    })?;
    let path = words.quoted("a quoted path")?;
    if word == "fragment" {
        let target = words.quoted("the target, as \"#id\"")?;
        if !super::tags::is_id_selector(target) {
            return Err(Expected::new(target, "the target, as \"#id\""));
        }
    } else if words.eat("error") {
        check_error_page(words.quoted("a quoted path to an .html file")?, problems);
    }
    if word == "api" && words.eat("cors") {
        cors(words, problems)?;
    }
    let [name, method, path] = [name, method, path].map(|part| Span32::of(source, part));
    Ok(Decl::Endpoint { name, method, path })
}

pub fn check_error_page(path: &str, problems: &mut Problems<'_>) {
    let is_html = path.to_ascii_lowercase().ends_with(".html");
    if !is_html || path.contains("..") || path.contains(['?', '#', '\\']) {
        let message = "An error page's path ends in `.html`, and has no `..`, `?`, `#` or `\\`.";
        problems.error(PARSE, path, message);
    }
}

fn cors<'a>(words: &mut Cursor<'a>, problems: &mut Problems<'_>) -> LineResult<'a, ()> {
    let mut seen = Vec::new();
    while seen.is_empty() || !words.peek().is_empty() {
        let written = words.peek();
        let synonym = match written {
            "origin" => Some("origins"),
            "method" => Some("methods"),
            "header" => Some("headers"),
            "exposed" | "exposedHeaders" => Some("expose"),
            "allowCredentials" => Some("credentials"),
            "maxAgeSeconds" => Some("maxAge"),
            _ => None,
        };
        let option = words.one_of(CORS_OPTIONS).or_else(|expected| synonym.ok_or(expected))?;
        if seen.contains(&option) {
            problems.error(PARSE, written, format_args!("The CORS option `{option}` is repeated."));
        } else {
            seen.push(option);
        }
        match option {
            "credentials" => words.take("true or false", super::words::is_boolean)?,
            "maxAge" => words.take("a number of seconds", |age| {
                super::words::unquote(age).parse::<u64>().is_ok()
            })?,
            _ => words.quoted("a quoted list")?,
        };
    }
    Ok(())
}
