//! A check that is given fewer reports, fewer changes or milder flags escapes no no-go.

use crate::support::*;

#[test]
fn reports_that_the_inputs_match_may_not_be_left_out() {
    let scratch = Scratch::released();
    scratch.write("reports/bad.xml", junit("!c"));
    scratch.run("check --junit reports/junit.xml").exits(1).says("C > c");
    scratch.write("reports/bad.xml", junit("c"));
    scratch.run("check --junit reports").ok();
}

#[test]
fn since_head_records_nothing() {
    for scratch in [Scratch::released(), Scratch::adopted()] {
        scratch.run("check --since HEAD").ok().says("Preview");
        scratch.cannot_release("v2", "no-decision");
    }
}

#[test]
fn leaving_the_failing_report_out_is_still_a_no_go() {
    for left in ["reports/bad.xml", "reports/*.xml"] {
        let scratch = Scratch::released();
        scratch.write("reports/bad.xml", junit("!c"));
        scratch.run("check").exits(1);
        scratch.sh(&format!("rm {left}")).ok();
        scratch.run("check").exits(1).says("blocked an earlier check");
        scratch.run("check --strict").exits(1);
        scratch.sign("approve", "qa").exits(1);
        scratch.cannot_release("v2", "no-go");
        scratch.tests("a b c");
        scratch.release("v2");
    }
}

#[test]
fn a_strict_no_go_keeps_blocking_and_a_mended_set_up_does_not() {
    let scratch = Scratch::released();
    scratch.remove("reports/junit.xml");
    scratch.run("check --strict").exits(1);
    scratch.run("check --strict").exits(1).says("Already recorded");
    scratch.run("check").exits(1);
    scratch.tests("a b !executionError");
    scratch.run("check").exits(1);
    scratch.tests("a b");
    scratch.release("v2");
}
