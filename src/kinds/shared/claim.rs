//! How a kind says that a file is its own. The strongest claim wins, and of equal ones the first kind's.

use std::io::Read;

use encoding_rs::UTF_8;

use crate::evidence::format::{Format, OpenedFile, unknown_format};
use crate::evidence::report::{Content, Report};
use crate::evidence::stream::Stream;
use crate::evidence::xml::{Document, Element};
use crate::evidence::{EvidenceRole, Picked};

/// A file of which only the start has been read.
pub struct UnclaimedFile<'a> {
    /// The file's name, without its folder and in lower case.
    pub name: &'a str,
    /// The text that the file starts with, less any leading white space.
    pub start: &'a str,
    pub picked: &'a Picked,
}

impl UnclaimedFile<'_> {
    /// Whether a pattern or a flag gave it this role.
    pub fn is(&self, role: EvidenceRole) -> bool {
        self.picked.inputs.contains(&role)
    }

    /// Whether nothing gave it a role, so that only the file itself can say what it is.
    pub fn has_no_role(&self) -> bool {
        self.picked.inputs.is_empty()
    }
}

/// Why a kind takes a file for its own, weakest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Strength {
    /// Its format has no mark, and nothing else has taken the file.
    LastResort,
    /// Its format has no mark, and the file is where one is expected.
    Expected,
    /// Only reading all of it can tell.
    AnyJson,
    /// Its start looks like one of the kind's formats.
    Likely,
    /// Its root element, or its start, is that of a known format.
    Mark,
    /// The criteria say how this very file is to be read.
    Named,
}

/// A kind's answer for one file.
#[derive(Clone, Copy)]
pub struct Claim {
    pub strength: Strength,
    /// The role that the file is fit for.
    pub role: EvidenceRole,
}

impl Claim {
    /// Claims the file if one of the formats recognises its root element, or else its start.
    pub fn by_mark<T: Content>(
        formats: &[Format<T>],
        role: EvidenceRole,
        file: &UnclaimedFile,
        root: Option<&Element>,
    ) -> Option<Self> {
        let takes = |format: &Format<T>| match root {
            Some(root) => format.takes_xml(root),
            None => format.takes_text(file.start),
        };
        formats.iter().any(takes).then_some(Self { strength: Strength::Mark, role })
    }
}

/// The whole file, from its first byte.
pub enum Input<'a> {
    Xml(Box<Document<'a>>),
    Bytes(&'a mut dyn Read),
}

impl Input<'_> {
    /// Reads it with the first of the formats that takes it.
    pub fn read_by_mark<T: Content>(self, formats: &[Format<T>], file: &UnclaimedFile) -> Report<T> {
        let opened = match self {
            Self::Xml(document) => OpenedFile::Xml(document),
            Self::Bytes(source) => {
                OpenedFile::Text { start: file.start.to_owned(), stream: Stream::decoding(source, UTF_8) }
            }
        };
        match formats.iter().find(|format| format.takes(&opened)) {
            Some(format) => format.read(opened),
            None => Report::fill(|_| Err(unknown_format())),
        }
    }

    /// Hands the bytes to a reader that takes no XML. An XML file is reported as being in an unknown format.
    pub fn read_bytes<T: Content>(
        self,
        read: impl FnOnce(&mut dyn Read, &mut Report<T>) -> Result<(), crate::evidence::facts::Problem>,
    ) -> Report<T> {
        Report::fill(|report| match self {
            Self::Bytes(source) => read(source, report),
            Self::Xml(_) => Err(unknown_format()),
        })
    }
}
