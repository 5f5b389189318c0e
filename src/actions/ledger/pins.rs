//! What `--trust` and git config pin. They take ids and never names, because whoever pushes chooses the names.

use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::repo::{Id, Repo};

/// The key of git config that holds the pins. It may be given several times.
pub const TRUST_CONFIG: &str = "releaseGate.trust";
const FEWEST_DIGITS: usize = 7;

/// The ids that were given, by what they are in this clone.
#[derive(Clone, Default)]
pub struct Pinned {
    /// The pins that are commits here, of the ledger or of the project.
    pub commits: Vec<Id>,
    /// The pins that may be the id of an entry.
    pub entries: Vec<Digest>,
    /// The pins that are no commit here, as their digits.
    absent: Vec<String>,
}

impl Pinned {
    /// The values of the flag, or else those of git config.
    pub fn given(repo: &Repo, flags: &[String]) -> Vec<String> {
        if flags.is_empty() { repo.config_values(TRUST_CONFIG) } else { flags.to_vec() }
    }

    /// Sorts the given pins by what they are in this clone. It fails on a value that is no id.
    pub fn read(repo: &Repo, flags: &[String]) -> Result<Self> {
        let mut pinned = Self::default();
        for value in Self::given(repo, flags) {
            let digits = value.trim().to_lowercase();
            if digits.len() < FEWEST_DIGITS || !digits.bytes().all(|digit| digit.is_ascii_hexdigit()) {
                return Err(Error::new(format!(
                    "--trust and git config {TRUST_CONFIG} take an id, and `{value}` is none"
                ))
                .next("Anyone who can push can move a name. Ask the maintainers for the id."));
            }
            match repo.commit_by_id(&digits) {
                Some(commit) => pinned.commits.push(commit),
                None => {
                    pinned.entries.extend(digits.parse::<Digest>());
                    pinned.absent.push(digits);
                }
            }
        }
        // A start that was pinned in this clone stays so, whatever a flag adds.
        pinned.entries.extend(repo.config_values(TRUST_CONFIG).iter().filter_map(|value| value.parse::<Digest>().ok()));
        Ok(pinned)
    }

    /// The same pins, of which none need be found. It is for a part of the ledger, which may lack what is pinned.
    pub fn as_far_as_present(&self) -> Self {
        Self { absent: Vec::new(), ..self.clone() }
    }

    /// Fails on a pin that is no commit here, and that `is_entry` does not know either.
    pub fn require_known(&self, is_entry: impl Fn(Digest) -> bool) -> Result<()> {
        match self.absent.iter().find(|digits| !digits.parse().is_ok_and(&is_entry)) {
            None => Ok(()),
            Some(digits) => Err(Error::new(format!(
                "the trusted id {digits} is not in this clone, or not in its ledger"
            ))
            .next(
                "Run `release-gate sync --fetch`, with the same --trust. If it is still missing, the ledger was cut or \
                 replaced: rely on nothing here, and tell the maintainers.",
            )),
        }
    }
}
