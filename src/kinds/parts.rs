//! The structs that have a part for each kind.

use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::kind::{Kind, KindFacts, KindKeys, SharedKeys};
use super::list::{for_each_kind, with_kinds};
use super::shared::stored::Stored;
use super::tests::run::ReportedTests;
use crate::evidence::facts::{Absent, Files};
use crate::evidence::report::Content;

/// A kind that is in the list, and so has its part in each of the structs.
pub trait ListedKind: Kind {
    /// Picks this kind's section out of the criteria.
    fn keys<'a>(all: &AllKeys<'a>) -> KindKeys<'a, Self::Keys>;
    /// Picks this kind's part out of the facts.
    fn facts(all: &Facts) -> &Self::Facts;
    /// Picks this kind's part out of the facts, to change it.
    fn facts_mut(all: &mut Facts) -> &mut Self::Facts;
    /// Wraps this kind's content, so that it fits in one list with that of other kinds.
    fn wrap(content: Self::Content) -> AnyContent;
    /// Undoes `wrap`, or gives `None` if the content is another kind's.
    fn content(any: &mut AnyContent) -> Option<&mut Self::Content>;
}

macro_rules! parts {
    ($($(#[$doc:meta])* $name:ident: $kind:ident,)*) => {
        /// The criteria, as far as the kinds read them.
        pub struct AllKeys<'a> {
            pub shared: SharedKeys<'a>,
            $(pub $name: &'a <super::$name::kind::$kind as Kind>::Keys,)*
        }

        /// What the reports of one check say, with no limit applied yet. It is stored; see `evidence::facts`.
        #[derive(Debug, Clone, Default, PartialEq)]
        pub struct Facts {
            pub files: Files,
            $(pub $name: <super::$name::kind::$kind as Kind>::Facts,)*
            pub absent: Vec<Absent>,
            /// What the readers had to say of the reports. It is shown, and not stored.
            pub notes: Vec<String>,
        }

        /// What was taken from one file.
        #[derive(Default)]
        pub enum AnyContent {
            #[default]
            Nothing,
            $($kind(<super::$name::kind::$kind as Kind>::Content),)*
        }

        $(impl ListedKind for super::$name::kind::$kind {
            fn keys<'a>(all: &AllKeys<'a>) -> KindKeys<'a, Self::Keys> {
                KindKeys { own: all.$name, shared: all.shared }
            }

            fn facts(all: &Facts) -> &Self::Facts {
                &all.$name
            }

            fn facts_mut(all: &mut Facts) -> &mut Self::Facts {
                &mut all.$name
            }

            fn wrap(content: Self::Content) -> AnyContent {
                AnyContent::$kind(content)
            }

            fn content(any: &mut AnyContent) -> Option<&mut Self::Content> {
                if let AnyContent::$kind(content) = any { Some(content) } else { None }
            }
        })*
    };
}

with_kinds!(parts);

impl Content for AnyContent {
    fn distrust(&mut self, is_too_large: bool) {
        for_each_kind!(K => {
            if let Some(content) = K::content(self) {
                content.distrust(is_too_large);
            }
        });
    }
}

impl Facts {
    /// This run's tests, without those of `--history`.
    pub fn reported_tests(&self) -> ReportedTests<'_> {
        ReportedTests {
            files: &self.files,
            groups: &self.tests.groups,
            hidden_matches: &self.tests.hidden_matches,
            manual: &self.manual.groups,
        }
    }

    /// Copies from the `first` reading of the same files what it took the clone's own commits and tags to find.
    /// A second reading does not find that again.
    pub fn keep_what_git_showed(&mut self, first: &Self) {
        self.absent.clone_from(&first.absent);
        self.changes.clone_from(&first.changes);
        if !first.manual.other_builds.is_empty() {
            self.manual.clone_from(&first.manual);
        }
    }

    /// The part of the facts that the kind `K` may look at.
    pub fn seen_by<K: ListedKind>(&self) -> KindFacts<'_, K::Facts> {
        KindFacts { own: K::facts(self), files: &self.files, tests: self.reported_tests() }
    }
}

/// The keys of all the kinds stand side by side. serde's `flatten` would hold the whole document twice to read them.
impl Serialize for Facts {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("files", &self.files)?;
        for_each_kind!(K => { K::facts(self).write_keys(&mut map)?; });
        map.serialize_entry("absent", &self.absent)?;
        map.end()
    }
}

impl<'de> Deserialize<'de> for Facts {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Facts {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("facts")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            for_each_kind!(K => {
                if K::facts_mut(&mut self).read_key(&key, &mut map)? {
                    continue;
                }
            });
            match key.as_str() {
                "files" => self.files = map.next_value()?,
                "absent" => self.absent = map.next_value()?,
                _ => _ = map.next_value::<IgnoredAny>()?,
            }
        }
        Ok(self)
    }
}
