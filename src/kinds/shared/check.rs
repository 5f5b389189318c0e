//! A gate that the criteria call for, ready to be run by the engine in `gates/`.

use super::declaration::{Declaration, GateId, Runs};
use super::gate::Gate;

/// A gate, bound to its limit from the criteria. `V` is the kind's view: all that its gates may look at.
pub struct Check<'k, V> {
    pub stated: StatedGate,
    pub requirement: String,
    /// It judges whatever was read. The engine knows what was not, and has the last word.
    pub measure: Measure<'k, V>,
}

type Measure<'k, V> = Box<dyn Fn(&V, Gate) -> Gate + 'k>;

/// A gate, and the key that calls for it.
pub struct StatedGate {
    pub declaration: &'static Declaration,
    pub id: GateId,
    pub key: Option<String>,
}

impl Declaration {
    /// Binds the gate to its requirement in words, and to the function that judges it.
    pub fn check<'k, V>(
        &'static self,
        requirement: impl Into<String>,
        measure: impl Fn(&V, Gate) -> Gate + 'k,
    ) -> Check<'k, V> {
        let key = match self.runs {
            Runs::IfStated(key) => Some(key.to_owned()),
            Runs::WithReport | Runs::Always => None,
        };
        let stated = StatedGate { declaration: self, id: self.gate_id(), key };
        Check { stated, requirement: requirement.into(), measure: Box::new(measure) }
    }
}

impl<V> Check<'_, V> {
    /// Makes the gate one member of its family, such as `risk:pricing`. `key` is where the criteria state it.
    pub fn of_member(mut self, member: &str, key: impl Into<String>) -> Self {
        self.stated.id = self.stated.declaration.member_id(member);
        self.stated.key = Some(key.into());
        self
    }
}
