//! The ids of git objects.

/// The id of a commit, a tree, a blob or a tag.
pub type Id = gix::ObjectId;

/// `None` for anything but a whole id, and for the zeros with which git says "no object".
pub fn parse_id(text: &str) -> Option<Id> {
    Id::from_hex(text.as_bytes()).ok().filter(|id| !id.is_null())
}

/// Stores an id in hexadecimal, for `#[serde(with = "hex_id")]`.
pub mod hex_id {
    use serde::{Deserialize, Deserializer, Serializer, de};

    use super::{Id, parse_id};

    /// Writes the whole id, in lower case.
    pub fn serialize<S: Serializer>(id: &Id, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(id)
    }

    /// Refuses a shortened id, and one that is all zeros.
    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Id, D::Error> {
        let text = String::deserialize(deserializer)?;
        parse_id(&text).ok_or_else(|| de::Error::custom("not the id of a git object"))
    }
}

/// As `hex_id`, for a list.
pub mod hex_ids {
    use serde::{Deserialize, Deserializer, Serializer};

    use super::{Id, hex_id};

    #[derive(Deserialize)]
    struct Hex(#[serde(with = "hex_id")] Id);

    /// Writes each whole id.
    pub fn serialize<S: Serializer>(ids: &[Id], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(ids.iter().map(Id::to_string))
    }

    /// Refuses the list if any id is wrong.
    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Id>, D::Error> {
        Ok(Vec::<Hex>::deserialize(deserializer)?.into_iter().map(|Hex(id)| id).collect())
    }
}
