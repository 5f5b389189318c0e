//! Seeded properties. The quick ones call the gates directly.

use std::sync::Arc;

use fastrand::Rng;
use release_gate::criteria::Criteria;
use release_gate::evidence::{Selection, Tree};
use release_gate::gates::{Baseline, Changes, Inputs, Verdict, decide};
use release_gate::kinds::{Collected, read_in_memory};
use release_gate::record::facts;
use release_gate::repo::Change;
use serde_json::{Value, json};

use crate::support::*;
use crate::sync::{records, synced_clone};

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

#[test]
fn no_prefix_of_a_report_is_sound() {
    let reports = [
        "<?xml version='1.0'?><!DOCTYPE t><!-- c --><testsuites><testsuite><testcase name='a'/><testcase \
         name='b'><system-out><![CDATA[x]]></system-out></testcase></testsuite></testsuites>",
        "<TestRun><Results><UnitTestResult testName='a' outcome='Passed'/></Results><ResultSummary \
         outcome='Completed'/></TestRun>",
        "<test-run><test-suite><test-case name='a' result='Passed'/></test-suite></test-run>",
        "<assemblies><assembly><test name='a' result='Pass'/></assembly></assemblies>",
        "<coverage><sources><source>/a</source></sources><class filename='a'><line number='1' \
         hits='1'/></class></coverage>",
        "<coverage clover='1'><file name='a'><line num='1' count='1'/></file></coverage>",
        "<report><package name='p'><sourcefile name='A'><line nr='1' ci='1'/></sourcefile></package></report>",
        r#"{"version": "2.1.0", "runs": [{"results": []}, {"results": [{"level": "error"}]}]}"#,
    ];
    for report in reports {
        assert!(is_sound(report.as_bytes()), "{report}");
        (0..report.len()).for_each(|cut| assert!(!is_sound(&report.as_bytes()[..cut]), "{}", &report[..cut]));
    }
    let record = "TN:\nSF:a.c\nFN:1,f\nDA:1,10\nBRDA:1,0,0,1\nLF:1\nLH:1\nend_of_record\n";
    let two = record.repeat(2);
    for cut in 0..two.len() {
        assert_eq!(
            is_sound(&two.as_bytes()[..cut]),
            two[..cut].trim_end().ends_with("end_of_record"),
            "{}",
            &two[..cut]
        );
    }
}

#[test]
fn sync_in_any_order_gives_the_same_records() {
    let mut random = Rng::with_seed(4);
    for _ in 0..3 {
        let scratch = Scratch::released();
        scratch.server();
        scratch.publish();
        let mut clones: Vec<_> = ["a", "b", "c"].map(|name| synced_clone(&scratch, name)).into();
        let mut expected = records(&scratch);
        for step in 1..10 {
            let clone = random.choice(&clones).unwrap();
            clone.tests(&many(step));
            expected.push(clone.decision("")["record"].to_string());
            random.choice(&clones).unwrap().run(random.choice(["sync", "sync --fetch"]).unwrap()).ok();
        }
        for _ in 0..2 {
            random.shuffle(&mut clones);
            clones.iter().for_each(|clone| drop(clone.run("sync").ok()));
        }
        expected.sort();
        clones.iter().for_each(|clone| assert_eq!(records(clone), expected));
    }
}

fn is_sound(bytes: &[u8]) -> bool {
    read_in_memory(bytes, &Criteria::default().for_kinds()).is_sound
}
