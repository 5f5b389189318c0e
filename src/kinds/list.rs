//! The one list of kinds. The criteria, the facts, the figures and every loop over kinds are made from it.

/// Calls the macro `$then` with each kind's folder and type, in the order in which reports show them.
/// The folder's name is also the kind's key in the criteria and in the figures.
macro_rules! with_kinds {
    ($($then:ident)::+ $(, $($given:tt)*)?) => {
        $($then)::+! {
            $($($given)*)?
            tests: Tests,
            coverage: Coverage,
            defects: Defects,
            findings: Findings,
            /// Numbers, such as a latency, a benchmark or a size.
            metrics: Metrics,
            manual: Manual,
            requirements: Requirements,
            changes: Changes,
            packages: Packages,
        }
    };
}

/// `for_each_kind!(K => { ... })` runs the block once for each kind, with `K` as its type.
macro_rules! for_each_kind {
    ($alias:ident => $body:block) => {
        $crate::kinds::list::with_kinds!(crate::kinds::list::repeat_block, $alias $body)
    };
}

/// The second step of `for_each_kind!`: it gets the list of kinds, and writes the block out for each.
macro_rules! repeat_block {
    ($alias:ident $body:block $($(#[$doc:meta])* $name:ident: $kind:ident,)*) => {
        $({
            type $alias = $crate::kinds::$name::kind::$kind;
            $body
        })*
    };
}

pub(crate) use {for_each_kind, repeat_block, with_kinds};
