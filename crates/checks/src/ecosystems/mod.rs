//! The list of ecosystems. To add one, write its file and give it a line here.

pub(crate) use self::python::python_environments;
use crate::ecosystem::Ecosystem;

macro_rules! register {
    ($($module:ident::$ecosystem:ident,)*) => {
        $(mod $module;)*
        pub(crate) const ALL: &[&dyn Ecosystem] = &[$(&$module::$ecosystem),*];
    };
}

// Where one folder holds several kinds of project, the first here gives its main check.
register! {
    rust::Rust,
    python::Python,
    ruby::Ruby,
    php::Php,
    elixir::Elixir,
    bun::Bun,
    node::Node,
    deno::Deno,
    go::Go,
    jvm::Jvm,
    dotnet::Dotnet,
    dart::Dart,
    swift::Swift,
    cmake::Cmake,
    just::Just,
    make::Make,
    other::Other,
}
