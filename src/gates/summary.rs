//! The headline figures of every kind.

use super::scope::Scope;
use crate::kinds::coverage::{self, kind::Coverage};
use crate::kinds::kind::Kind;
use crate::kinds::list::with_kinds;
use crate::kinds::shared::keys::{HeadlineFigures, figures};

macro_rules! summary {
    ($($(#[$doc:meta])* $name:ident: $kind:ident,)*) => {
        figures! {
            /// The headline figures. A kind of evidence that was not measured has none.
            pub struct Summary {
                $(
                    #[serde(default, skip_serializing_if = "HeadlineFigures::is_left_out")]
                    pub $name: <crate::kinds::$name::kind::$kind as Kind>::Summary,
                )*
                pub changed: Option<coverage::summary::Changed>,
            }
        }

        impl Summary {
            pub(super) fn of(scope: &Scope) -> Self {
                Self {
                    $($name: scope.summary::<crate::kinds::$name::kind::$kind>(),)*
                    changed: coverage::summary::of_changes(&scope.view::<Coverage>()),
                }
            }

            fn of_kinds_in_words(&self) -> Vec<(&'static str, Option<String>)> {
                vec![$((<crate::kinds::$name::kind::$kind>::TITLE, self.$name.in_words()),)*]
            }
        }
    };
}

with_kinds!(summary);

impl Summary {
    /// Only what was measured, each under its title.
    pub fn in_words(&self) -> Vec<(&'static str, String)> {
        let mut lines = Vec::new();
        for (title, text) in self.of_kinds_in_words() {
            lines.extend(text.map(|text| (title, text)));
            if title == Coverage::TITLE {
                lines.extend(self.changed.as_ref().map(|changed| ("Changed", changed.in_words())));
            }
        }
        lines
    }
}
