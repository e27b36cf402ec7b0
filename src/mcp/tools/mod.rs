//! The tools, a file each, and what they work with. They run on any thread and know no protocol.

mod call;
mod check;
mod describe;
mod format;
mod inputs;
mod outline;
mod read;
mod spec;
mod state;

pub use self::call::{Reply, ToolError};
pub use self::spec::{Job, Spec};
pub use self::state::Tools;

pub fn specs() -> Vec<Spec> {
    vec![
        Spec::of::<check::Check>(),
        Spec::of::<outline::Outline>(),
        Spec::of::<read::Read>(),
        Spec::of::<describe::Describe>(),
        Spec::of::<format::Format>(),
    ]
}
