//! The closed set of `g:` directives, and the values that they take.

use super::Words;

/// How a directive's value is usually written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ValueForm {
    Nothing,
    Expression,
    Text,
}

macro_rules! directives {
    ($($variant:ident $name:literal $takes:ident $about:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Directive { $($variant,)* }

        impl Directive {
            pub const ALL: &[Directive] = &[$(Directive::$variant,)*];

            /// Its name, which ends in `:` if it heads a family.
            pub fn name(self) -> &'static str {
                match self { $(Directive::$variant => $name,)* }
            }

            pub fn takes(self) -> ValueForm {
                match self { $(Directive::$variant => ValueForm::$takes,)* }
            }

            pub fn about(self) -> &'static str {
                match self { $(Directive::$variant => $about,)* }
            }
        }
    };
}

directives! {
    If "g:if" Expression "Shows the element when a condition holds. It needs g:lane.";
    ElseIf "g:else-if" Expression "Continues the g:if of the element before.";
    Else "g:else" Nothing "Ends the g:if chain of the elements before.";
    For "g:for" Expression "Repeats the element: {x in list} or {x, i in list}. It needs g:lane.";
    Key "g:key" Expression "Tells the rows of a loop apart.";
    Lane "g:lane" Text "Where a g:if or g:for runs: server or client.";
    On "g:on:" Expression "Runs a handler when an event happens.";
    Bind "g:bind:" Expression "Keeps a control and a state field equal.";
    Ref "g:ref" Expression "Gives the element to a ref of the client block.";
    Post "g:post" Expression "Submits the form to an act of the page.";
    Target "g:target" Text "The #id of the element that the form's answer replaces.";
    Swap "g:swap" Text "What the answer replaces: the target's innerHTML or outerHTML.";
    Command "g:command" Text "Submits the form as a Go command, pkg.Type.";
    Query "g:query" Text "Fills the element from a Go query, pkg.Type.";
    Subscribe "g:subscribe" Text "Renews the element's g:query on a Go event, pkg.Type.";
    Message "g:message:" Text "What to say when a validation rule fails.";
    MaxFileSize "g:max-file-size" Text "The largest file that the input accepts.";
    MaxFiles "g:max-files" Text "The most files that the input accepts.";
    UnsafeHtml "g:unsafe-html" Expression "Fills the element with HTML that is not escaped.";
    Transition "g:transition" Text "Names the transition for entering and leaving.";
    Animate "g:animate" Text "Names the animation for a row that moves.";
    Slot "g:slot" Text "Fills a named slot of the component around it.";
    Island "g:island" Text "The island mode of a component call.";
    Event "g:event" Text "Always rejected: markup cannot raise a domain event.";
}

impl Directive {
    /// The directive that an attribute's name stands for.
    pub fn named(name: &str) -> Option<Directive> {
        if !name.starts_with("g:") {
            return None;
        }
        Self::ALL.iter().copied().find(|directive| match directive.name() {
            family if family.ends_with(':') => name.starts_with(family),
            whole => name == whole,
        })
    }

    /// What usually follows its name, if it heads a family.
    pub fn members(self) -> Words {
        match self {
            Directive::On => super::html::EVENTS,
            Directive::Bind => Words("value checked"),
            Directive::Message => Words("required minlength maxlength pattern"),
            _ => Words(""),
        }
    }
}

pub const LANES: Words = Words("server client");
pub const SWAPS: Words = Words("innerHTML outerHTML");
pub const MODIFIERS: Words = Words("prevent stop once capture debounce throttle");
pub const UNITS: Words = Words("px rem em vh vw vmin vmax ch ex lh rlh ms s %");
