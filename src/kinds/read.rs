//! Finds the kind that has the strongest claim on a file, and hands the file to it.

use std::io::Read;

use encoding_rs::{Encoding, UTF_8};

use super::kind::Kind;
use super::list::for_each_kind;
use super::parts::{AllKeys, AnyContent, ListedKind};
use super::shared::claim::{Claim, Input, Strength, UnclaimedFile};
use super::{tests, unread};
use crate::evidence::facts::Problem;
use crate::evidence::format::unknown_format;
use crate::evidence::report::{Content, Report};
use crate::evidence::stream::{Stream, unreadable};
use crate::evidence::xml::{Document, Element};
use crate::evidence::{EvidenceRole, Picked};

const HEAD_BYTES: u64 = 4096;

/// What was taken from one file, and the role that it is fit for.
#[derive(Default)]
pub struct Taken {
    pub role: Option<EvidenceRole>,
    pub content: AnyContent,
}

impl Content for Taken {
    fn distrust(&mut self, is_too_large: bool) {
        self.content.distrust(is_too_large);
    }
}

/// Never fails: what is wrong with the file becomes the report's problem. `name` is without its folder.
pub fn read(source: &mut dyn Read, name: &str, picked: &Picked, keys: &AllKeys) -> Report<Taken> {
    let (head, start) = match read_head(source) {
        Ok(read) => read,
        Err(problem) => return Report::fill(|_| Err(problem)),
    };
    let file = UnclaimedFile { name: &name.to_lowercase(), start: &start, picked };
    let claim = strongest_claim(keys, &file, None);
    let is_named = claim.is_some_and(|claim| claim.strength == Strength::Named);
    let source = &mut head.as_slice().chain(source);
    let recognised = if is_named {
        hand_over(keys, &file, claim, Input::Bytes(source))
    } else if start.is_empty() && (head.len() as u64) < HEAD_BYTES {
        Err(Problem::new("the file is empty; look at the log of the step that writes it"))
    } else if start.starts_with('<') {
        read_xml(keys, &file, source)
    } else {
        hand_over(keys, &file, claim, Input::Bytes(source))
    };
    let mut report = recognised.unwrap_or_else(|problem| Report::fill(|_| Err(problem)));
    if report.format.is_none() {
        report.content = Taken::default();
        // A `select` can read any JSON, so its own fault says more.
        let is_workbook = head.starts_with(crate::evidence::workbook::MARK);
        let is_expected = is_named || is_workbook || picked.inputs.contains(&EvidenceRole::SBOM);
        let is_at_a_line = is_expected && report.problem.as_ref().is_some_and(|problem| problem.line.is_some());
        report.problem = unread::by_start(&head, &start).filter(|_| !is_at_a_line).or(report.problem);
    }
    report
}

fn strongest_claim(keys: &AllKeys, file: &UnclaimedFile, root: Option<&Element>) -> Option<Claim> {
    let mut claims = Vec::new();
    for_each_kind!(K => { claims.extend(K::claims(K::keys(keys), file, root)); });
    claims.into_iter().min_by_key(|claim| std::cmp::Reverse(claim.strength))
}

fn hand_over(
    keys: &AllKeys,
    file: &UnclaimedFile,
    claim: Option<Claim>,
    input: Input,
) -> Result<Report<Taken>, Problem> {
    let role = claim.ok_or_else(unknown_format)?.role;
    for_each_kind!(K => {
        if K::ROLES.contains(&role) {
            let report = K::read(K::keys(keys), file, role, input);
            return Ok(report.map(|content| Taken { role: Some(role), content: K::wrap(content) }));
        }
    });
    Err(unknown_format())
}

fn read_xml(keys: &AllKeys, file: &UnclaimedFile, source: &mut dyn Read) -> Result<Report<Taken>, Problem> {
    let document = open_xml(source, file.start)?;
    let root = document.root();
    if let Some(problem) = unread::by_root(&root) {
        return Err(problem);
    }
    let claim = strongest_claim(keys, file, Some(&root)).filter(|claim| claim.strength == Strength::Mark);
    if claim.is_none() {
        let problem = unknown_format().quoting(format_args!("its root element is <{}>", root.name()));
        return Err(Problem { line: Some(root.line), ..problem });
    }
    hand_over(keys, file, claim, Input::Xml(document))
}

/// It holds no test if it is any other file, which is not read beyond its start.
pub fn read_tests_only(source: &mut dyn Read) -> Option<tests::report::TestResults> {
    let (head, start) = read_head(source).ok()?;
    let source = &mut head.as_slice().chain(source);
    let input = if start.starts_with('<') { Input::Xml(open_xml(source, &start).ok()?) } else { Input::Bytes(source) };
    let file = UnclaimedFile { name: "", start: &start, picked: &Picked::default() };
    Some(input.read_by_mark(tests::formats::ALL, &file).content)
}

/// The first bytes, and their text.
fn read_head(source: &mut dyn Read) -> Result<(Vec<u8>, String), Problem> {
    let mut head = Vec::new();
    source.take(HEAD_BYTES).read_to_end(&mut head).map_err(unreadable)?;
    let start = UTF_8.decode(&head).0.trim_start().to_owned();
    Ok((head, start))
}

fn open_xml<'a>(source: &'a mut dyn Read, start: &str) -> Result<Box<Document<'a>>, Problem> {
    Document::open(Stream::decoding(source, declared_encoding(start))).map(Box::new)
}

/// A declaration that could be read as ASCII is not in UTF-16, whatever it says.
fn declared_encoding(start: &str) -> &'static Encoding {
    let declaration = start.strip_prefix("<?xml").and_then(|rest| rest.split("?>").next());
    let label = declaration.and_then(|text| text.split_once("encoding")?.1.split(['"', '\'']).nth(1));
    label.and_then(|label| Encoding::for_label(label.as_bytes())).map_or(UTF_8, Encoding::output_encoding)
}

/// What `read_in_memory` made of a report.
pub struct Tried {
    /// `None` if no reader took it.
    pub format: Option<&'static str>,
    pub is_sound: bool,
}

/// Reads one report from memory, in whichever role it fits. It is for the fuzzer.
pub fn read_in_memory(bytes: &[u8], keys: &AllKeys) -> Tried {
    let read_as = |role: Option<EvidenceRole>| {
        read(&mut &*bytes, "", &Picked { inputs: role.into_iter().collect(), ..Picked::default() }, keys)
    };
    let mut report = read_as(None);
    // These have no mark to be known by.
    for role in [EvidenceRole::REVIEWS, EvidenceRole::MANUAL, EvidenceRole::REQUIREMENTS] {
        if report.format.is_none() {
            report = read_as(Some(role));
        }
    }
    if let AnyContent::Coverage(covered) = &report.content.content {
        covered.files.iter().for_each(|file| drop(file.data.summarise(&[(1, 3), (7, 1 << 30)], || None)));
    }
    Tried { format: report.format, is_sound: report.problem.is_none() }
}
