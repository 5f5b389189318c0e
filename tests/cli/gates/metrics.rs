//! `metric:<id>`.

use serde_json::{Value, json};

use crate::support::fixtures::{assert_now, judged};
use crate::support::*;

fn under(mut metric: Value) -> Scratch {
    metric["id"] = "m".into();
    Scratch::repository().adopt(&json!({ "metrics": [metric] }))
}

/// As hyperfine writes them: a name, a median, and how far the other runs lie from it. One more run is very slow.
fn timings(scratch: &Scratch, results: &[(&str, f64, f64)]) {
    let result = |&(name, median, spread): &(&str, f64, f64)| {
        let times = [median - spread, median - spread, median, median + spread, median + 50.0];
        json!({ "command": name, "mean": median + 10.0, "median": median, "stddev": 22, "times": times })
    };
    scratch.write("reports/m.json", json!({ "results": results.iter().map(result).collect::<Value>() }).to_string());
}

#[test]
fn each_format_gives_named_series_with_units() {
    let scratch = Scratch::folder();
    for (file, series, value, unit) in [
        ("k6-export.json", "iteration_duration p(95)", 0.079_787_8, "ms"),
        ("k6-export.json", "errors rate", 0.2, ""),
        ("k6-summary.json", "checkout_time p(95)", 138.0, "ms"),
        ("k6-summary.json", "errors rate", 0.2, ""),
        ("pytest-benchmark.json", "test_cart.py::test_sum", 7.711999e-8, "s"),
        ("google-benchmark.json", "Add/repeats:3", 1.112_573, "ns"),
        ("go-benchmark.txt", "shop.BenchmarkJoin ns/op", 1.789000e2, "ns/op"),
        ("go-benchmark.txt", "shop.BenchmarkJoin B/op", 112.0, "B/op"),
        ("criterion.json", "criterion.json", 1.404700e1, "ns"),
        ("hyperfine.json", "quick", 1.365993e-2, "s"),
        ("stryker.json", "mutation score", 66.666_67, "%"),
    ] {
        let criteria = json!({ "metrics": [{ "id": "m", "file": file, "series": series, "min": 0 }] });
        scratch.criteria(&criteria);
        scratch.write(file, sample(file));
        let found = scratch.run("check --format json").ok().json()["summary"]["metrics"][0].take();
        assert!((found["value"].as_f64().unwrap() / value - 1.0).abs() < 1e-5, "{file}: {found}");
        assert_eq!(found["unit"], unit, "{file}");
    }
}

#[test]
fn min_and_max_block_and_what_gives_no_number_is_not_checked() {
    let scratch = under(json!({ "file": "reports/m.json", "select": "$.time['p(95)']", "min": 1, "max": 500 }));
    for (report, code, status) in [
        (r#"{"time":{"p(95)":500}}"#, 0, "met"),
        (r#"{"time":{"p(95)":"1"}}"#, 0, "met"),
        (r#"{"time":{"p(95)":500.001}}"#, 1, "not-met"),
        (r#"{"time":{"p(95)":0}}"#, 1, "not-met"),
        (r#"{"time":{"p(95)":null}}"#, 3, "not-checked"),
        (r#"{"time":{"p(95)":"NaN"}}"#, 3, "not-checked"),
        (r#"{"time":{}}"#, 3, "not-checked"),
        (r#"{"time":{"p(95)":5"#, 3, "not-checked"),
    ] {
        scratch.write("reports/m.json", report);
        assert_gate(&scratch.run("check --dry-run --format json").exits(code).json(), "metric:m", status);
    }
    scratch.remove("reports/m.json");
    assert_gate(&scratch.run("check --format json").exits(3).json(), "metric:m", "not-checked");
}

#[test]
fn a_change_past_the_margin_and_the_error_needs_a_person() {
    let scratch = under(json!({ "file": "reports/m.json", "format": "hyperfine", "maxRise": 10, "maxFall": 50 }));
    timings(&scratch, &[("steady", 1.0, 0.01), ("noisy", 1.0, 0.3)]);
    scratch.release("v1");
    scratch.advance();
    for (steady, noisy, code) in [(1.1, 1.25, 0), (1.11, 1.0, 3), (1.0, 1.6, 3), (0.5, 1.0, 0), (0.49, 1.0, 3)] {
        timings(&scratch, &[("steady", steady, 0.01), ("noisy", noisy, 0.01)]);
        scratch.run("check --dry-run").exits(code);
    }
    timings(&scratch, &[("steady", 1.0, 0.01)]);
    scratch.run("check --dry-run").exits(3).says("and 1 gone");
    timings(&scratch, &[("steady", 1.2, 0.01)]);
    scratch.run("check --dry-run").says("1.2 s (+20.0% from 1 s in v1)").says("noisy: gone since v1");
    scratch.release_approved("v2");
    scratch.run("verify --all").ok();
    scratch.run("verify v2 --evidence .").ok();
    scratch.run("log --format html").ok().says("m steady").says("1.2 s");
    timings(&scratch, &[("steady", 1.0, 0.01)]);
    scratch.run("verify v2 --evidence .").fails().says("reports/m.json");
}

#[test]
fn a_size_is_that_of_all_its_files_and_raising_its_limit_takes_a_signature() {
    let scratch = under(json!({ "file": "reports/*.js", "format": "size", "max": 10 }));
    scratch.write("reports/a.js", "");
    scratch.run("check --dry-run").exits(3).says("no number");
    scratch.write("reports/b.js", "0123456789");
    scratch.release("v1");
    let build = || {
        scratch.advance();
        scratch.write("reports/a.js", "0");
        scratch.write("reports/b.js", "0123456789");
    };
    build();
    scratch.run("check --dry-run").exits(1).says("11 bytes");
    for edit in [json!({ "file": "reports/*.js", "max": 11 }), json!({ "file": "reports/b.js", "max": 10 })] {
        let metric = json!({ "id": "m", "format": "size", "file": edit["file"], "max": edit["max"] });
        scratch.set("metrics", json!([metric]));
        build();
        assert_gate(&scratch.run("check --dry-run --format json").exits(3).json(), "criteria-unchanged", "not-met");
    }
}

#[test]
fn a_metric_from_other_code_is_stale_and_one_from_a_pack_is_not() {
    let scratch = under(json!({ "file": "reports/m.json", "format": "hyperfine", "max": 2 }));
    timings(&scratch, &[("curl --user hunter2", 1.0, 0.0)]);
    scratch.run("pack ../packs/bench --name bench").ok();
    scratch.set_age("reports/m.json", 5);
    assert_gate(&scratch.decision("--dry-run"), "evidence-current", "not-met");
    scratch.remove("reports/m.json");
    scratch.run("check --pack ../packs --explain").ok().says("(metric:m): 1 s");
    assert!(!scratch.stored().contains("hunter2"));
}

#[test]
fn a_benchmark_that_failed_gives_no_figure() {
    let scratch = under(json!({ "file": "reports/m", "min": 0, "series": "*o*" }));
    for report in [
        sample("hyperfine.json").replace("[0,0,0]", "[0,1,0]"),
        sample("go-benchmark.txt").replace("PASS", "FAIL"),
        sample("google-benchmark.json").replace("\"threads\"", "\"error_occurred\":true,\"threads\""),
    ] {
        scratch.write("reports/m", report);
        scratch.run("check --dry-run").exits(3).says("a benchmark in it failed");
    }
}

#[test]
fn one_series_that_is_no_number_leaves_the_metric_unchecked() {
    let scratch = under(json!({ "file": "reports/m", "series": "* rate", "max": 1 }));
    for (figure, code) in [("0.5", 0), ("null", 3)] {
        let rate = |value| format!(r#"{{"passes":1,"value":{value}}}"#);
        scratch.write(
            "reports/m",
            format!(r#"{{"root_group":{{}},"metrics":{{"a":{},"b":{}}}}}"#, rate("0"), rate(figure)),
        );
        scratch.run("check --dry-run").exits(code);
    }
}

#[test]
fn mistakes_in_a_metric_are_named_with_their_line() {
    let scratch = Scratch::folder();
    for (metrics, words) in [
        (json!([{ "id": "m", "file": "a" }]), "has no limit"),
        (json!([{ "id": "m", "file": "a", "select": "a.b", "max": 1 }]), "is not a JSONPath"),
        (json!([{ "id": "m", "file": "a", "min": 2, "max": 1 }]), "is above `max`"),
        (json!([{ "id": "m", "file": "a", "max": 1 }, { "id": "m", "file": "b", "max": 1 }]), "no other metric has"),
    ] {
        scratch.criteria(&json!({ "metrics": metrics }));
        scratch.run("check").exits(2).says("criteria.json:").says(words);
    }
}

#[test]
fn a_benchmark_that_measured_nothing_or_logged_is_not_fast() {
    let metric = |more: Value| {
        let mut metric = json!({ "id": "m", "file": "m", "max": 500 });
        metric.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        json!({ "metrics": [metric] })
    };
    let (k6, p95) = (sample("k6-no-samples.json"), json!({ "series": "http_req_duration p(95)" }));
    let listed = r#"{"metadata":{"k6_version":"1.7.1"},"results":{"metrics":[
        {"contains":"time","name":"http_req_duration","type":"trend","values":{"avg":80,"p(95)":140}}]}}"#;
    let (go, google) = (sample("go-benchmark-logging.txt"), sample("google-benchmark-nan.json"));
    let logged = "      10\t   1073905 ns/op\n";
    for (keys, text, status) in [
        (p95.clone(), &*k6, "not-checked"),
        (json!({ "select": "$.metrics.http_req_duration['p(95)']" }), &k6, "not-checked"),
        (json!({ "series": "http_req_failed rate" }), &k6, "not-checked"),
        (json!({ "series": "iteration_duration p(95)" }), &k6, "met"),
        (p95, listed, "met"),
        (json!({}), &go, "not-met"),
        (json!({ "max": 2_000_000 }), &go, "met"),
        (json!({}), &go.replace(logged, ""), "not-checked"),
        (json!({}), &google, "met"),
    ] {
        assert_eq!(judged(metric(keys), &[("m", text)], "metric:m"), status, "{text}");
    }
}

fn timing(name: &str, mean: f64) -> String {
    json!({ "results": [{ "command": name, "mean": mean }] }).to_string()
}

fn released_with_metrics(metrics: Value, reports: &[(&str, &str)]) -> Scratch {
    let scratch = Scratch::repository().adopt(&json!({ "metrics": metrics }));
    reports.iter().for_each(|(path, text)| scratch.write(path, text));
    scratch.release("v1");
    scratch.advance();
    scratch
}

#[test]
fn each_metric_is_judged_by_its_own_file_and_its_own_past() {
    let metric =
        |id: &str| json!({ "id": id, "file": format!("reports/{id}"), "select": "$.a", "max": 50, "maxRise": 10 });
    let reports = [("reports/fast", r#"{"a":1}"#), ("reports/slow", r#"{"a":40}"#)];
    let scratch = released_with_metrics(json!([metric("fast"), metric("slow")]), &reports);
    scratch.write("reports/fast", r#"{"a":2,"b":1}"#);
    scratch.write("reports/slow", r#"{"a":51}"#);
    assert_now(&scratch, "metric:fast", "not-met");
    assert_eq!(gate(&scratch.decision("--dry-run"), "metric:slow")["effect"], "block");

    let mut other_number = metric("fast");
    other_number["select"] = "$.b".into();
    scratch.set("metrics", json!([other_number]));
    assert_now(&scratch, "metric:fast", "not-checked");
}

#[test]
fn a_metric_with_nothing_like_it_in_the_baseline_is_not_checked() {
    let metrics = json!([{ "id": "m", "file": "reports/m", "maxRise": 10 }]);
    let scratch = released_with_metrics(metrics, &[("reports/m", &timing("mutation score", 90.0))]);
    for (report, status) in [
        (timing("mutation score", 90.0), "met"),
        (timing("renamed", 90.0), "not-checked"),
        (sample("go-benchmark.txt"), "not-checked"),
    ] {
        scratch.write("reports/m", report);
        assert_now(&scratch, "metric:m", status);
    }
}

#[test]
fn a_metric_in_several_units_or_in_another_unit_than_before_is_not_checked() {
    let metrics = json!([{ "id": "m", "file": "reports/m", "maxRise": 10 }]);
    let criterion =
        |unit: &str| format!(r#"{{"reason":"benchmark-complete","id":"a","mean":{{"estimate":5,"unit":"{unit}"}}}}"#);
    let scratch = released_with_metrics(metrics, &[("reports/m", &criterion("ns"))]);
    for (report, status) in [
        (criterion("ns"), "met"),
        (criterion("ms"), "not-checked"),
        (criterion("ns") + &criterion("ms").replace("\"a\"", "\"b\""), "not-checked"),
    ] {
        scratch.write("reports/m", report);
        assert_now(&scratch, "metric:m", status);
    }
}

#[test]
fn a_metric_s_rise_blocks_where_the_effects_say_so() {
    let metrics = json!([{ "id": "m", "file": "reports/m", "maxRise": 10 }]);
    let scratch = released_with_metrics(metrics, &[("reports/m", &timing("a", 1.0))]);
    scratch.write("reports/m", timing("a", 2.0));
    scratch.run("check --dry-run").exits(3);
    scratch.set("effects.metric", json!("block"));
    scratch.run("check --dry-run").exits(1);
}
