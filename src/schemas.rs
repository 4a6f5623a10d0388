//! Holds the published schemas to the types. `UPDATE_SCHEMAS=1 cargo test schemas` writes them anew.

use schemars::generate::SchemaSettings;
use serde_json::Value;

use crate::config::Config;
use crate::report::Report;

fn published<T: schemars::JsonSchema>(name: &str) -> jsonschema::Validator {
    let schema = SchemaSettings::draft07().into_generator().into_root_schema_for::<T>().to_value();
    let path = format!("{}/schemas/{name}.schema.json", env!("CARGO_MANIFEST_DIR"));
    if std::env::var_os("UPDATE_SCHEMAS").is_some() {
        std::fs::write(&path, format!("{schema:#}\n")).unwrap();
    }
    let committed: Value = serde_json::from_str(&std::fs::read_to_string(&path).unwrap()).unwrap();
    assert!(committed == schema, "{path} is stale: run UPDATE_SCHEMAS=1 cargo test schemas");
    jsonschema::validator_for(&committed).unwrap()
}

#[test]
fn the_configuration_schema_agrees_with_the_parser() {
    let schema = published::<Config>("config");
    for (text, valid) in [
        (include_str!("../.reproforge.yml"), true),
        ("{build: make, setup: [a, {argv: [b], env: {A: c}}], expect: {exit: 0}, sandbox: {network: bridge}}", true),
        ("sandbox: {limits: {pids: 0}}", false),
        ("sandbox: {network: host}", false),
        ("colour: red", false),
    ] {
        assert_eq!(schema.is_valid(&serde_yaml::from_str(text).unwrap()), valid, "{text}");
        assert_eq!(Config::parse(text, "").is_ok(), valid, "{text}");
    }
}

#[test]
fn the_sweep_schema_takes_a_table() {
    use crate::report::sweep::{Row, Sweep};
    let table = Sweep { reports: vec![Row::new("a.md", None, "Crash")], ..Sweep::default() };
    published::<Sweep>("sweep").validate(&serde_json::to_value(table).unwrap()).unwrap();
}

#[test]
fn the_report_schema_takes_a_report() {
    let report =
        crate::report::samples::report(crate::verdict::Status::Reproduced, &[crate::verdict::Outcome::Matched]);
    let schema = published::<Report>("report");
    for report in [report, crate::report::samples::grounded(), crate::report::samples::undecided()] {
        schema.validate(&serde_json::to_value(report).unwrap()).unwrap();
    }
}
