//! The words of HTML and of WAI-ARIA.

use super::Words;

pub const ELEMENTS: Words = Words(
    "a abbr address area article aside audio b bdi bdo blockquote br button canvas caption cite \
     code col colgroup data datalist dd del details dfn dialog div dl dt em embed fieldset \
     figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr i iframe img input ins kbd \
     label legend li link main map mark menu meta meter nav noscript object ol optgroup option \
     output p picture pre progress q s samp search section select slot small source span strong \
     sub summary sup svg table tbody td template textarea tfoot th thead time tr track u ul var \
     video wbr",
);

pub fn is_void(tag: &str) -> bool {
    Words("area base br col embed hr img input link meta param source track wbr").has(tag)
}

/// Whether the whitespace in an element is part of its content.
pub fn is_preformatted(tag: &str) -> bool {
    matches!(tag, "pre" | "textarea")
}

pub const GLOBAL_ATTRIBUTES: Words = Words(
    "class id title role style hidden tabindex lang dir draggable contenteditable inert popover",
);

/// The attributes that are written without a value.
pub const FLAGS: Words = Words(
    "hidden inert controls autoplay loop muted disabled open novalidate required readonly checked \
     multiple selected",
);

/// The attributes that are particular to an element.
pub fn attributes(tag: &str) -> Words {
    Words(match tag {
        "a" | "area" => "href target rel download hreflang",
        "audio" | "video" => "src controls autoplay loop muted preload poster",
        "button" => "type name value disabled form formaction",
        "details" | "dialog" => "open",
        "form" => "action method enctype autocomplete novalidate name",
        "iframe" => "src width height loading sandbox allow",
        "img" => "src alt width height loading srcset sizes",
        "input" => {
            "type name value placeholder required disabled readonly checked min max step \
             minlength maxlength pattern autocomplete accept multiple"
        }
        "label" | "output" => "for",
        "link" => "href rel type media",
        "meta" => "name content",
        "meter" | "progress" => "value min max",
        "option" => "value selected disabled",
        "select" => "name required disabled multiple",
        "slot" => "name",
        "source" | "track" => "src srcset type media",
        "td" | "th" => "colspan rowspan scope",
        "textarea" => "name rows cols placeholder required disabled minlength maxlength",
        "time" => "datetime",
        _ => "",
    })
}

/// The usual values of an attribute.
pub fn values(tag: &str, attribute: &str) -> Words {
    match (tag, attribute) {
        (_, "role") => ROLES,
        ("button", "type") => Words("button submit reset"),
        ("input", "type") => Words(
            "text email password number search tel url date time datetime-local month week color \
             range checkbox radio file hidden submit reset button image",
        ),
        ("form", "method") => Words("get post"),
        (_, "target") => Words("_blank _self _parent _top"),
        (_, "loading") => Words("lazy eager"),
        (
            _,
            "aria-hidden" | "aria-checked" | "aria-pressed" | "aria-selected" | "aria-expanded",
        ) => Words("true false"),
        _ => Words(""),
    }
}

pub const URL_ATTRIBUTES: Words =
    Words("href src srcset action formaction poster cite data longdesc manifest xlink:href");

pub const EVENTS: Words = Words(
    "click dblclick input change submit reset keydown keyup focus blur mouseenter mouseleave \
     pointerdown pointerup scroll toggle",
);

pub const ROLES: Words = Words(
    "alert alertdialog application article banner blockquote button caption cell checkbox code \
     columnheader combobox comment complementary contentinfo definition deletion dialog directory \
     document emphasis feed figure form generic grid gridcell group heading image img insertion \
     link list listbox listitem log main mark marquee math menu menubar menuitem menuitemcheckbox \
     menuitemradio meter navigation none note option paragraph presentation progressbar radio \
     radiogroup region row rowgroup rowheader scrollbar search searchbox separator slider \
     spinbutton status strong subscript suggestion superscript switch tab table tablist tabpanel \
     term textbox time timer toolbar tooltip tree treegrid treeitem",
);

pub const WIDGET_ROLES: Words = Words(
    "button checkbox combobox link listbox menuitem menuitemcheckbox menuitemradio option radio \
     searchbox slider spinbutton switch tab textbox treeitem",
);

pub const NAMED_LANDMARKS: Words = Words("complementary form navigation region search");

pub const ARIA_ATTRIBUTES: Words = Words(
    "aria-activedescendant aria-atomic aria-autocomplete aria-braillelabel \
     aria-brailleroledescription aria-busy aria-checked aria-colcount aria-colindex \
     aria-colindextext aria-colspan aria-controls aria-current aria-describedby aria-description \
     aria-details aria-disabled aria-dropeffect aria-errormessage aria-expanded aria-flowto \
     aria-grabbed aria-haspopup aria-hidden aria-invalid aria-keyshortcuts aria-label \
     aria-labelledby aria-level aria-live aria-modal aria-multiline aria-multiselectable \
     aria-orientation aria-owns aria-placeholder aria-posinset aria-pressed aria-readonly \
     aria-relevant aria-required aria-roledescription aria-rowcount aria-rowindex \
     aria-rowindextext aria-rowspan aria-selected aria-setsize aria-sort aria-valuemax \
     aria-valuemin aria-valuenow aria-valuetext",
);

/// The attributes whose values are ids.
pub const ARIA_REFERENCES: Words = Words(
    "aria-activedescendant aria-controls aria-describedby aria-details aria-errormessage \
     aria-flowto aria-labelledby aria-owns",
);

/// The roles that an attribute is confined to, if it is.
pub fn roles_with(attribute: &str) -> Option<Words> {
    Some(Words(match attribute {
        "aria-checked" => "checkbox menuitemcheckbox menuitemradio option radio switch treeitem",
        "aria-pressed" => "button",
        "aria-selected" => "columnheader gridcell option row rowheader tab treeitem",
        _ => return None,
    }))
}
