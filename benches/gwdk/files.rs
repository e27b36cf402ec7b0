//! The files that the benchmark opens.

use support::Workspace;

/// A kind of large file.
pub struct Shape {
    pub name: &'static str,
    pub file_name: &'static str,
    /// Whether it has no diagnostics.
    pub is_clean: bool,
    head: &'static str,
    /// What is repeated, with `#` for its number.
    piece: &'static str,
    /// The end, in which the cursor stands on the name `title`.
    tail: &'static str,
}

const PAGE: &str = "package app\n\nroute \"/\"\nguard public\n\nbuild {\n  => { title: \"Log\" }\n}\n\nview {\n  <main>\n";
const PAGE_END: &str = "    <p>{title}</p>\n  </main>\n}\n";

pub const SHAPES: [Shape; 4] = [
    Shape {
        name: "clean page",
        file_name: "big.page.gwdk",
        is_clean: true,
        head: PAGE,
        piece: "    <section id=\"s#\" class=\"row\">\n      <p>Pick #, for {title}: <a href=\"/picks/#\">more</a></p>\n    </section>\n",
        tail: PAGE_END,
    },
    Shape {
        name: "page of warnings",
        file_name: "big.page.gwdk",
        is_clean: false,
        head: PAGE,
        piece: "    <img src=\"/#.png\" /><button></button>\n",
        tail: PAGE_END,
    },
    Shape {
        name: "page of errors",
        file_name: "big.page.gwdk",
        is_clean: false,
        head: PAGE,
        piece: "    <p g:iff={a#} id=b>5 < 6<br></p>\n",
        tail: PAGE_END,
    },
    Shape {
        name: "client code",
        file_name: "big.cmp.gwdk",
        is_clean: true,
        head: "package app\n\ncomponent Big\n\nprops {\n  title string\n}\n\nclient {\n",
        piece: "  fn Size#(extra int) int {\n    let size int = len(title) + #\n    return size * extra\n  }\n\n",
        tail: "}\n\nview {\n  <p>{title}</p>\n}\n",
    },
];

impl Shape {
    /// A text of about `bytes`.
    pub fn text(&self, bytes: usize) -> String {
        let (mut text, mut number) = (self.head.to_owned(), 0);
        while text.len() + self.tail.len() < bytes {
            text += &self.piece.replace('#', &number.to_string());
            number += 1;
        }
        text + self.tail
    }
}

/// Writes a project of `files` files, a tenth of them components, and returns the pages' names.
pub fn project(workspace: &Workspace, files: usize) -> Vec<String> {
    let config = "package app\nvar Config = gowdk.Config{Source: gowdk.SourceConfig{Include: []string{\"**/*.gwdk\"}}}\n";
    workspace.write("gowdk.config.go", config);
    let components = files / 10;
    for number in 0..components {
        let text = format!(
            "package kit{}\n\ncomponent Card{number}\n\nprops {{\n  label string\n}}\n\nview {{\n  <p>{number}: {{label}}</p>\n}}\n",
            number / 50
        );
        workspace.write(&format!("kit{}/card{number}.cmp.gwdk", number / 50), text);
    }
    let page = |number: usize| {
        let (name, card) =
            (format!("pages{}/p{number}.page.gwdk", number / 50), number % components);
        let rows = "    <p class=\"row\">A line of text about {title}, with <a href=\"/\">a link</a>.</p>\n".repeat(10);
        let head = PAGE.replace(
            "route \"/\"",
            &format!("use ui \"kit{}\"\n\nroute \"/p/{number}\"", card / 50),
        );
        workspace
            .write(&name, format!("{head}{rows}    <ui.Card{card} label=\"a\" />\n{PAGE_END}"));
        name
    };
    (0..files - components).map(page).collect()
}
