//! What the operator lets into a sandbox. A variable gets in only if the repository asks for it as well.

use std::collections::BTreeMap;

use secrecy::{ExposeSecret, SecretString};

use super::redact::{MAX_SECRET_BYTES, MIN_SECRET_BYTES};
use super::{Redactor, VariableName};

pub const ENV_GRANTS: &str = "REPROFORGE_ENV_GRANTS";
pub const SECRET_GRANTS: &str = "REPROFORGE_SECRET_GRANTS";

/// Whoever has one of these can write to the repository, or to the workflow's caches and artifacts.
const TOKENS: [&str; 8] = [
    "GITHUB_TOKEN",
    "GH_TOKEN",
    "GITHUB_ENTERPRISE_TOKEN",
    "GH_ENTERPRISE_TOKEN",
    "ACTIONS_RUNTIME_TOKEN",
    "ACTIONS_ID_TOKEN_REQUEST_TOKEN",
    "INPUT_GITHUB-TOKEN",
    "INPUT_GITHUB_TOKEN",
];

/// No message quotes a value, nor a word that may be one.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum GrantError {
    #[error("word {position} of {list} is no variable name; list names alone, with commas between them")]
    NotAName { list: &'static str, position: usize },
    #[error("{name} is, or holds, a token of GitHub or of the runner, which is never granted; take it out of {list}")]
    Token { list: &'static str, name: String },
    #[error("{0} is, or holds, a granted secret; take it out of {ENV_GRANTS}")]
    SecretAsVariable(String),
    #[error(
        "the secret {0} must have from {MIN_SECRET_BYTES} to {MAX_SECRET_BYTES} bytes to be redacted; \
         use another value, or take it out of {SECRET_GRANTS}"
    )]
    CannotRedact(String),
    #[error("the configuration asks for {name}, which is not granted; add it to {list}, or take it out of `{key}`")]
    NotGranted { list: &'static str, key: &'static str, name: String },
    #[error("{name} is granted, but it is not set; set it, or take it out of `{key}`")]
    NotSet { key: &'static str, name: String },
}

/// The granted names, each with its value if it is set.
#[derive(Debug, Clone, Default)]
pub struct Grants {
    environment: BTreeMap<String, Option<String>>,
    secrets: BTreeMap<String, Option<SecretString>>,
    /// For all granted secrets, whether or not anything asks for them.
    pub redactor: Redactor,
}

/// The secrets of one container, and what takes them out of its output.
#[derive(Debug, Clone, Default)]
pub struct Secrets {
    pub values: Vec<(String, SecretString)>,
    pub redactor: Redactor,
}

impl Grants {
    /// `variable` looks into the operator's environment.
    pub fn read(variable: impl Fn(&str) -> Option<String>) -> Result<Self, GrantError> {
        let environment = listed(ENV_GRANTS, &variable)?;
        let mut secrets = listed(SECRET_GRANTS, &variable)?;
        for (name, value) in &mut secrets {
            // A workflow gives an empty value for a secret that the run may not see.
            value.take_if(|value| value.trim().is_empty());
            if value.as_ref().is_some_and(|it| it.trim().len() < MIN_SECRET_BYTES || it.len() > MAX_SECRET_BYTES) {
                return Err(GrantError::CannotRedact(name.clone()));
            }
        }
        let redactor = Redactor::new(secrets.values().flatten().map(String::as_str));
        for (name, value) in &environment {
            if secrets.contains_key(name) || value.as_ref().is_some_and(|value| redactor.finds(value)) {
                return Err(GrantError::SecretAsVariable(name.clone()));
            }
        }
        let secrets = secrets.into_iter().map(|(name, value)| (name, value.map(Into::into))).collect();
        Ok(Self { environment, secrets, redactor })
    }

    /// A secret that is granted and set, for our own use outside the sandbox.
    pub fn secret(&self, name: &str) -> Option<&SecretString> {
        self.secrets.get(name)?.as_ref()
    }

    pub fn environment_for(&self, asked: &[VariableName]) -> Result<Vec<(String, String)>, GrantError> {
        answer(&self.environment, asked, ENV_GRANTS, "security.allowed_environment")
    }

    pub fn secrets_for(&self, asked: &[VariableName]) -> Result<Secrets, GrantError> {
        let values = answer(&self.secrets, asked, SECRET_GRANTS, "security.allowed_secrets")?;
        Ok(Secrets { values, redactor: self.redactor.clone() })
    }
}

impl Secrets {
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    pub fn exposed(&self) -> impl Iterator<Item = (&str, &str)> {
        self.values.iter().map(|(name, value)| (name.as_str(), value.expose_secret()))
    }
}

fn listed(
    list: &'static str,
    variable: &impl Fn(&str) -> Option<String>,
) -> Result<BTreeMap<String, Option<String>>, GrantError> {
    let text = variable(list).unwrap_or_default();
    let words: Vec<&str> = text.split(|c: char| c == ',' || c.is_whitespace()).filter(|it| !it.is_empty()).collect();
    if words.is_empty() {
        return Ok(BTreeMap::new());
    }
    let tokens: Vec<String> = TOKENS.into_iter().filter_map(variable).filter(|it| !it.trim().is_empty()).collect();
    let finder = Redactor::new(tokens.iter().map(String::as_str).filter(|token| token.len() <= MAX_SECRET_BYTES));
    let holds_token = |value: &String| finder.finds(value) || tokens.iter().any(|token| token.trim() == value.trim());
    let grant = |(position, word): (usize, &str)| {
        let VariableName(name) = word.parse().map_err(|_| GrantError::NotAName { list, position })?;
        let value = variable(&name);
        if TOKENS.contains(&name.to_uppercase().as_str()) || value.as_ref().is_some_and(holds_token) {
            return Err(GrantError::Token { list, name });
        }
        Ok((name, value))
    };
    (1..).zip(words).map(grant).collect()
}

fn answer<T: Clone>(
    granted: &BTreeMap<String, Option<T>>,
    asked: &[VariableName],
    list: &'static str,
    key: &'static str,
) -> Result<Vec<(String, T)>, GrantError> {
    let one = |VariableName(name): &VariableName| match granted.get(name) {
        Some(Some(value)) => Ok((name.clone(), value.clone())),
        Some(None) => Err(GrantError::NotSet { key, name: name.clone() }),
        None if TOKENS.contains(&name.to_uppercase().as_str()) => {
            Err(GrantError::Token { list: key, name: name.clone() })
        }
        None => Err(GrantError::NotGranted { list, key, name: name.clone() }),
    };
    asked.iter().map(one).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(variables: &[(&str, &str)]) -> Result<Grants, GrantError> {
        Grants::read(|name| variables.iter().find(|(set, _)| *set == name).map(|(_, value)| (*value).into()))
    }

    fn names(names: &[&str]) -> Vec<VariableName> {
        names.iter().map(|name| name.parse().unwrap()).collect()
    }

    #[test]
    fn only_what_is_both_granted_and_asked_for_is_given() {
        let lists = [(ENV_GRANTS, " REGION,\r\n MODE "), (SECRET_GRANTS, "KEY OTHER_KEY")];
        let values = [("REGION", "eu"), ("MODE", "x"), ("KEY", "first-secret"), ("OTHER_KEY", "second-secret")];
        let grants = read(&[&lists[..], &values].concat()).unwrap();
        assert_eq!(grants.environment_for(&names(&["REGION"])).unwrap(), [("REGION".into(), "eu".into())]);
        let secrets = grants.secrets_for(&names(&["KEY"])).unwrap();
        assert_eq!(Vec::from_iter(secrets.exposed()), [("KEY", "first-secret")]);
        assert_eq!(secrets.redactor.text("second-secret"), "[redacted]");
        assert!(!format!("{grants:?}{secrets:?}").contains("-secret"));
    }

    #[test]
    fn each_refusal_names_the_next_step_and_no_value() {
        let token = ("INPUT_GITHUB-TOKEN", "ghs_0123456789abcdef");
        let refused = |variables: &[(&str, &str)]| read(&[variables, &[token]].concat()).unwrap_err();
        let grants = read(&[(SECRET_GRANTS, "KEY"), ("KEY", ""), (ENV_GRANTS, "REGION"), ("REGION", "eu")]).unwrap();
        let errors = [
            refused(&[(SECRET_GRANTS, "A,KEY=first-secret")]),
            refused(&[(ENV_GRANTS, "gh_token")]),
            refused(&[(SECRET_GRANTS, "ACTIONS_RUNTIME_TOKEN")]),
            refused(&[(SECRET_GRANTS, "RENAMED"), ("RENAMED", token.1)]),
            refused(&[(ENV_GRANTS, "URL"), ("URL", "https://x:ghs_0123456789abcdef@example.com")]),
            refused(&[(ENV_GRANTS, "HEADER"), ("HEADER", "basic eDpnaHNfMDEyMzQ1Njc4OWFiY2RlZg==")]),
            refused(&[(ENV_GRANTS, "COPY"), (SECRET_GRANTS, "KEY"), ("KEY", "a-secret"), ("COPY", "a-secret")]),
            refused(&[(SECRET_GRANTS, "KEY"), ("KEY", "test")]),
            grants.environment_for(&names(&["KEY"])).unwrap_err(),
            grants.environment_for(&names(&["GITHUB_TOKEN"])).unwrap_err(),
            grants.secrets_for(&names(&["REGION"])).unwrap_err(),
            grants.secrets_for(&names(&["KEY"])).unwrap_err(),
        ];
        insta::assert_snapshot!(errors.map(|error| error.to_string()).join("\n"));
    }
}
