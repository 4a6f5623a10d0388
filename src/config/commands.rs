//! Commands as the configuration writes them: one or a list, each a shell line or a mapping with `argv`.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::MapAccessDeserializer;
use serde::{Deserialize, Deserializer, de};

use super::{Bounded, MAX_TIMEOUT_SECONDS, Step, VariableName, quote};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Commands(pub Vec<Step>);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Command")]
struct LongForm {
    /// The program and its arguments. No shell reads them.
    argv: Vec<String>,
    /// The working directory, from the root of the project.
    cwd: Option<String>,
    #[serde(default)]
    env: BTreeMap<VariableName, String>,
    /// A limit for this command, within that of its container.
    timeout_seconds: Option<Bounded<1, MAX_TIMEOUT_SECONDS>>,
    /// A few words that progress and reports show in place of the command.
    purpose: Option<String>,
}

impl LongForm {
    fn into_step(self) -> Result<Step, &'static str> {
        if self.argv.is_empty() {
            return Err("`argv` is empty; name a program");
        }
        let mut words = Vec::new();
        if let Some(cwd) = &self.cwd {
            if cwd.starts_with('/') || cwd.split('/').any(|part| part == "..") {
                return Err("`cwd` leaves the project; use a path from its root, without `..`");
            }
            words.push(format!("cd {} &&", quote(&format!("./{cwd}"))));
        }
        words.extend(self.env.iter().map(|(name, value)| format!("{}={}", name.0, quote(value))));
        words.extend(self.argv.iter().map(|word| quote(word)));
        Ok(Step { line: words.join(" "), purpose: self.purpose, timeout_seconds: self.timeout_seconds.map(|s| s.0) })
    }
}

#[derive(Clone, Copy)]
struct CommandsVisitor {
    in_list: bool,
}

impl<'de> de::Visitor<'de> for CommandsVisitor {
    type Value = Vec<Step>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a shell line, or a mapping with `argv`")
    }

    fn visit_str<E: de::Error>(self, line: &str) -> Result<Vec<Step>, E> {
        match line.trim() {
            "" => Err(E::custom("the command is empty; write one or remove it")),
            line => Ok(vec![Step::new(line)]),
        }
    }

    // YAML takes the commands `true` and `false` for booleans.
    fn visit_bool<E: de::Error>(self, command: bool) -> Result<Vec<Step>, E> {
        self.visit_str(&command.to_string())
    }

    // A list item that was left empty.
    fn visit_unit<E: de::Error>(self) -> Result<Vec<Step>, E> {
        Ok(Vec::new())
    }

    fn visit_map<A: de::MapAccess<'de>>(self, map: A) -> Result<Vec<Step>, A::Error> {
        let step = LongForm::deserialize(MapAccessDeserializer::new(map))?.into_step();
        step.map(|step| vec![step]).map_err(de::Error::custom)
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut list: A) -> Result<Vec<Step>, A::Error> {
        if self.in_list {
            return Err(de::Error::custom("a list is no command; write `{argv: [...]}` or a shell line"));
        }
        let mut steps = Vec::new();
        while let Some(more) = list.next_element_seed(Self { in_list: true })? {
            steps.extend(more);
        }
        Ok(steps)
    }
}

impl<'de> de::DeserializeSeed<'de> for CommandsVisitor {
    type Value = Vec<Step>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Vec<Step>, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Deserialize<'de> for Commands {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(CommandsVisitor { in_list: false }).map(Self)
    }
}

impl JsonSchema for Commands {
    fn schema_name() -> Cow<'static, str> {
        "Commands".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let one = json_schema!({ "anyOf": [{ "type": "string" }, generator.subschema_for::<LongForm>()] });
        json_schema!({ "anyOf": [one, { "type": "array", "items": one }] })
    }
}
