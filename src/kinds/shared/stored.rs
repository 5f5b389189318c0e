//! How a kind's facts are stored, and what they are made from.

use serde::de::MapAccess;
use serde::ser::SerializeMap;

/// What was read from one report. `file` is its index among the files.
pub struct ReadReport<T> {
    pub file: usize,
    /// Which `--history` path it lies under. The oldest is 0.
    pub history_run: Option<usize>,
    pub content: T,
}

/// A kind's facts, whose keys stand beside those of the other kinds. `stored!` implements it.
pub trait Stored: Default {
    /// Reads the next value, if the key is one of its own.
    fn read_key<'de, A: MapAccess<'de>>(&mut self, key: &str, map: &mut A) -> Result<bool, A::Error>;
    /// Writes each of its keys that holds something.
    fn write_keys<S: SerializeMap>(&self, map: &mut S) -> Result<(), S::Error>;
}

/// Declares a kind's facts. A field is stored under the key after `as`. One with no key is not stored,
/// and may never decide anything.
macro_rules! stored {
    ($(#[$doc:meta])* pub struct $name:ident {
        $($(#[$field_doc:meta])* pub $field:ident: $type:ty $(as $key:literal)?,)*
    }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Default, PartialEq)]
        pub struct $name {
            $($(#[$field_doc])* pub $field: $type,)*
        }

        impl $crate::kinds::shared::stored::Stored for $name {
            fn read_key<'de, A: serde::de::MapAccess<'de>>(&mut self, key: &str, map: &mut A) -> Result<bool, A::Error> {
                match key {
                    $($($key => self.$field = map.next_value()?,)?)*
                    _ => return Ok(false),
                }
                Ok(true)
            }

            fn write_keys<S: serde::ser::SerializeMap>(&self, map: &mut S) -> Result<(), S::Error> {
                $($(if !$crate::evidence::facts::is_default(&self.$field) {
                    map.serialize_entry($key, &self.$field)?;
                })?)*
                Ok(())
            }
        }
    };
}

pub(crate) use stored;
