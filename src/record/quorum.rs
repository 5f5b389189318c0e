//! How many people must sign, and how they are counted.

use std::collections::{BTreeMap, BTreeSet};

use super::signers::{Role, Signer, SignerId, Signers};
use crate::criteria::Criteria;

/// What the `approvals` of some criteria ask.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Quorums {
    pub approvals: usize,
    pub overrides: usize,
    pub not_authors: bool,
}

impl Quorums {
    /// What is asked where nothing is stated.
    pub const ONE: Self = Self { approvals: 1, overrides: 1, not_authors: false };

    /// The quorums that the criteria state, with the defaults filled in.
    pub fn of(criteria: &Criteria) -> Self {
        Self {
            approvals: criteria.approvals_required().try_into().unwrap_or(usize::MAX),
            overrides: criteria.overrides_required().try_into().unwrap_or(usize::MAX),
            not_authors: criteria.approvals.not_authors,
        }
    }

    /// How many people must sign in this role. Any role but `override` gives the quorum of approvals.
    pub fn for_role(self, role: Role) -> usize {
        if role == Role::Override { self.overrides } else { self.approvals }
    }

    /// The least quorums that satisfy both.
    pub fn and(self, other: Self) -> Self {
        Self {
            approvals: self.approvals.max(other.approvals),
            overrides: self.overrides.max(other.overrides),
            not_authors: self.not_authors || other.not_authors,
        }
    }
}

/// One signature, as a quorum sees it. The key holder and the person differ only where a delegate signed.
#[derive(Debug, Clone, PartialEq)]
pub struct Vote {
    pub key_holder: SignerId,
    pub person: SignerId,
}

/// How many votes count: the most among which no key holder and no person appears twice.
///
/// This stops one person with two keys, or one delegate with two names, from making a quorum alone. The count does
/// not depend on the votes' order, and one more vote never lowers it.
pub fn count(votes: &[Vote]) -> usize {
    let key_holders: BTreeSet<_> = votes.iter().map(|vote| &vote.key_holder).collect();
    let mut seats = BTreeMap::new();
    key_holders.into_iter().filter(|holder| seat(holder, votes, &mut seats, &mut BTreeSet::new())).count()
}

/// Each vote that these signers could cast in a role: with their own keys, and through each delegate.
pub fn possible_votes(signers: &Signers, role: Role) -> Vec<Vote> {
    let mut votes = Vec::new();
    for person in signers.with_role(role) {
        let own = person.key.is_some().then_some(person);
        let key_holders = own.into_iter().chain(signers.with_role(Role::Delegate));
        votes.extend(key_holders.map(|holder| Vote { key_holder: holder.id(), person: person.id() }));
    }
    votes
}

/// The greatest quorum that they could make. Under `notAuthors`, only a person with an address counts.
pub fn greatest(signers: &Signers, role: Role, needs_address: bool) -> usize {
    let with_address = signers.list.iter().filter(|signer| !signer.emails.is_empty());
    let with_address: BTreeSet<_> = with_address.map(Signer::id).collect();
    let mut votes = possible_votes(signers, role);
    votes.retain(|vote| !needs_address || with_address.contains(&vote.person));
    count(&votes)
}

/// Finds the holder a person of their own, moving other holders if need be: Kuhn's matching.
fn seat<'v>(
    holder: &'v SignerId,
    votes: &'v [Vote],
    seats: &mut BTreeMap<&'v SignerId, &'v SignerId>,
    tried: &mut BTreeSet<&'v SignerId>,
) -> bool {
    for Vote { person, .. } in votes.iter().filter(|vote| vote.key_holder == *holder) {
        if tried.insert(person) && seats.get(person).copied().is_none_or(|other| seat(other, votes, seats, tried)) {
            seats.insert(person, holder);
            return true;
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `forge>ann` is a delegate's signature for Ann.
    fn count_of(signatures: &str) -> usize {
        let vote = |text: &str| {
            let (holder, person) = text.split_once('>').unwrap_or((text, text));
            Vote { key_holder: SignerId::of(holder), person: SignerId::of(person) }
        };
        count(&signatures.split_whitespace().map(vote).collect::<Vec<_>>())
    }

    #[test]
    fn no_person_and_no_key_holder_counts_twice() {
        for (signatures, counted) in [
            ("", 0),
            ("ann Ann ANN", 1),
            ("ann bob", 2),
            ("Zo\u{eb} ZOE\u{308} \u{ff3a}o\u{eb}", 1),
            ("forge>ann forge>bob", 1),
            ("forge>ann ann", 1),
            ("one>ann two>ann", 1),
            ("ann ann>bob", 1),
            ("one>ann two>bob", 2),
            ("forge>ann forge>bob ann", 2),
            ("a>ann a>bob b>ann", 2),
            ("a>ann a>bob a>cy b>ann c>ann", 2),
        ] {
            assert_eq!(count_of(signatures), counted, "{signatures}");
        }
    }
}
