//! On seeded random evidence, worse never gives a go, and neither order nor a replay changes a decision.

use std::sync::Arc;

use fastrand::Rng;
use release_gate::criteria::Criteria;
use release_gate::evidence::{Selection, Tree};
use release_gate::gates::{Baseline, Changes, Inputs, Verdict, decide};
use release_gate::kinds::Collected;
use release_gate::record::facts;
use release_gate::repo::Change;
use serde_json::{Value, json};

use crate::support::*;

#[derive(Clone)]
struct Case {
    shards: Vec<Vec<String>>,
    /// Each file's name and content, the shards aside.
    others: Vec<(&'static str, String)>,
    criteria: Value,
}

/// Each limit, and the step that tightens it.
const LIMITS: [(&str, &str, i64); 10] = [
    ("tests", "minPassRate", 10),
    ("tests", "maxSkippedShare", -10),
    ("tests", "maxFlaky", -1),
    ("tests", "minCount", 1),
    ("coverage", "minLine", 10),
    ("defects", "maxOpenTotal", -1),
    ("baseline", "maxCoverageDrop", -10),
    ("baseline", "maxNewFailures", -1),
    ("baseline", "maxMissingShare", -10),
    ("coverage", "minBranch", 10),
];

impl Case {
    fn random(random: &mut Rng) -> Self {
        let mut shard = || {
            (0..random.usize(1..5))
                .map(|_| format!("{}t{}", random.choice(["", "", "", "", "", "!", "-", "~"]).unwrap(), random.u8(..6)))
                .collect()
        };
        let shards = vec![shard(), shard()];
        let mut coverage = || {
            lcov("a.c", &(0..6).map(|_| random.choice(['0', '1', '1', '.']).unwrap()).collect::<String>())
                .replace("end_", "BRDA:1,0,0,1\nend_")
        };
        let mut others = vec![("1.info", coverage()), ("2.info", coverage())];
        let rows: String =
            (0..random.u8(..3)).map(|id| format!("{id},low,{}\n", random.choice(["open", "done"]).unwrap())).collect();
        others.push(("a.csv", format!("id,severity,status\n{rows}")));
        let mut criteria = json!({
            "inputs": { "junit": ["0.xml", "1.xml"], "coverage": ["1.info", "2.info"], "defects": ["a.csv"] },
            "tests": { "minCount": 0, "repeatsAreRetries": random.bool() }, "defects": { "maxOpenTotal": 9 },
            "coverage": { "changedLines": { "minLine": random.u8(..60) } },
        });
        for (section, key, step) in LIMITS {
            if random.u8(..3) == 0 {
                criteria[section][key] = json!(step.abs() * random.i64(1..9));
            }
        }
        Self { shards, others, criteria }
    }

    fn inputs(&self, baseline: Option<&Inputs>) -> Inputs {
        let scratch = Scratch::folder();
        self.shards
            .iter()
            .enumerate()
            .for_each(|(index, tests)| scratch.write(&format!("{index}.xml"), junit(&tests.join(" "))));
        self.others.iter().for_each(|(name, text)| scratch.write(name, text));
        let criteria: Criteria = serde_json::from_value(self.criteria.clone()).unwrap();
        let mut selection = Selection::default();
        for input in release_gate::kinds::reports() {
            criteria
                .patterns(input)
                .iter()
                .for_each(|pattern| selection.add_pattern(&scratch.dir, input, pattern).unwrap());
        }
        let changes = Changes::Measured(vec![Change { path: "a.c".into(), added: vec![(2, 4)], ..Default::default() }]);
        let tree = Tree {
            is_whole: true,
            checkout: None,
            committed: None,
            past: None,
            paths: vec!["a.c"],
            added: changes.added_lines(),
        };
        let facts = Arc::new(
            Collected::read(selection, &criteria.for_kinds()).into_facts(&scratch.dir, &tree, &criteria.for_kinds()).0,
        );
        let mut inputs = Inputs { criteria: Arc::new(criteria), facts, changes, ..Default::default() };
        let found = |earlier: &Inputs| Baseline::Found {
            name: "v1".into(),
            decision: Default::default(),
            inputs: Default::default(),
            facts: earlier.facts.clone(),
        };
        inputs.earlier.baseline = baseline.map(found).unwrap_or_default();
        inputs
    }
}

/// Calls `property` with random cases and a way to judge them against one baseline.
fn for_random_cases(seed: u64, mut property: impl FnMut(&mut Rng, Case, &dyn Fn(&Case) -> Inputs)) {
    let mut random = Rng::with_seed(seed);
    for _ in 0..300 {
        let (baseline, case) = (Case::random(&mut random).inputs(None), Case::random(&mut random));
        property(&mut random, case, &|case| case.inputs(Some(&baseline)));
    }
}

#[test]
fn nothing_worse_turns_a_stop_into_a_go() {
    let mut verdicts = std::collections::BTreeSet::new();
    for_random_cases(1, |random, case, inputs| {
        let before = decide(&inputs(&case)).verdict;
        verdicts.insert(before);
        let (mut failing, mut lacking, mut tighter) = (case.clone(), case.clone(), case);
        if let Some(test) = failing.shards[0].iter_mut().find(|test| test.starts_with('t')) {
            test.insert(0, '!');
        }
        match random.usize(..4) {
            3 => drop(lacking.shards.pop()),
            index => drop(lacking.others.remove(index)),
        }
        let (section, key, step) = random.choice(LIMITS).unwrap();
        tighter.criteria[section][key] =
            json!(tighter.criteria[section][key].as_i64().unwrap_or(step.abs() * 3) + step);
        assert!(decide(&inputs(&lacking)).verdict >= Verdict::NeedsPerson);
        for worse in [failing, tighter] {
            assert!(
                decide(&inputs(&worse)).verdict >= before.min(Verdict::NeedsPerson),
                "{:?} {}",
                worse.shards,
                worse.criteria
            );
        }
    });
    assert!(verdicts.contains(&Verdict::Go) && verdicts.contains(&Verdict::NoGo));
}

fn figures(inputs: &Inputs) -> Value {
    let decision = decide(inputs);
    json!([decision.verdict, decision.summary, decision.gates.iter().map(|gate| &gate.figures).collect::<Vec<_>>()])
}

#[test]
fn the_order_of_files_does_not_matter() {
    for_random_cases(2, |_, case, inputs| {
        let mut swapped = case.clone();
        swapped.shards.reverse();
        (swapped.others[0].0, swapped.others[1].0) = (case.others[1].0, case.others[0].0);
        assert_eq!(figures(&inputs(&case)), figures(&inputs(&swapped)));
    });
}

#[test]
fn a_replay_equals_the_original() {
    for_random_cases(3, |_, case, inputs| {
        let original = inputs(&case);
        let stored = |inputs: &Inputs| facts::decode::<Inputs>(&facts::encode(inputs).unwrap()).unwrap();
        let mut replayed = stored(&original);
        if let (Baseline::Found { facts, .. }, Baseline::Found { facts: earlier, .. }) =
            (&mut replayed.earlier.baseline, &original.earlier.baseline)
        {
            *facts = stored(&Inputs { facts: earlier.clone(), ..Default::default() }).facts;
        }
        assert_eq!(figures(&replayed), figures(&original));
    });
}
