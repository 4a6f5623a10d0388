//! Where a model's key goes, and for which requests. Nothing here does I/O.

use http::Uri;
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::config::{Provider, server_url};

/// The operator's variable for the URL that the key is sent to.
pub const MODEL_URL: &str = "REPROFORGE_MODEL_URL";
/// What an agent has in place of the key.
pub const PLACEHOLDER_KEY: &str = "reproforge-placeholder-not-a-key";

/// The only parts of a query that are passed on. Others may hold a key of the agent's own.
const QUERY_PARTS: [&str; 2] = ["alt=sse", "beta=true"];

/// One model API, and the key that the proxy adds to an agent's requests for it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Relay {
    provider: Provider,
    pub(super) url: String,
    #[serde(serialize_with = "expose", deserialize_with = "conceal")]
    pub(super) key: SecretString,
    pub(super) max_requests: u32,
    pub(super) model: Option<String>,
}

fn expose<S: Serializer>(key: &SecretString, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(key.expose_secret())
}

fn conceal<'de, D: Deserializer<'de>>(deserializer: D) -> Result<SecretString, D::Error> {
    String::deserialize(deserializer).map(Into::into)
}

impl Relay {
    /// `url` is the value of [`MODEL_URL`]. An error names the variable to mend.
    pub fn new(provider: Provider, url: Option<&str>, key: SecretString, max_requests: u32) -> Result<Self, String> {
        let (url, ..) = server_url(MODEL_URL, url.filter(|url| !url.trim().is_empty()).unwrap_or(provider.own_url()))?;
        let key = key.expose_secret().trim();
        if key.is_empty() || !key.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(format!("{} is empty or holds more than a key; set it again", provider.key_variable()));
        }
        Ok(Self { provider, url: url.into(), key: key.into(), max_requests, model: None })
    }

    /// Refuses requests for any other model, which the repository's code could send as well as the agent.
    pub fn only_model(self, model: &str) -> Self {
        Self { model: Some(model.into()), ..self }
    }

    pub(super) fn permits_model(&self, path: &str, body: &[u8]) -> bool {
        #[derive(Deserialize)]
        struct Asked {
            model: String,
        }
        self.model.as_ref().is_none_or(|model| match self.provider {
            Provider::Gemini => path.contains(&format!("/models/{}:", model.trim_start_matches("models/"))),
            _ => serde_json::from_slice(body).is_ok_and(|asked: Asked| asked.model == *model),
        })
    }

    /// A chat request with `max_tokens` under its newer name, if the chosen model refuses the older.
    pub(super) fn mended_body(&self, path: &str, body: &[u8]) -> Option<Vec<u8>> {
        self.model
            .as_ref()
            .filter(|model| self.provider.is_reasoning_model(model) && path.ends_with("/chat/completions"))?;
        let mut fields: serde_json::Map<String, serde_json::Value> = serde_json::from_slice(body).ok()?;
        let most = fields.shift_remove("max_tokens")?;
        fields.entry("max_completion_tokens").or_insert(most);
        serde_json::to_vec(&fields).ok()
    }

    pub fn is_encrypted(&self) -> bool {
        self.url.starts_with("https:")
    }

    /// The header that carries the key, and its value.
    pub(super) fn credential(&self) -> (&'static str, String) {
        let key = self.key.expose_secret();
        match self.provider {
            Provider::OpenAi => ("authorization", format!("Bearer {key}")),
            Provider::Anthropic => ("x-api-key", key.into()),
            Provider::Gemini => ("x-goog-api-key", key.into()),
        }
    }

    /// The path and query to ask upstream, if the request is one for the model.
    pub(super) fn route(&self, method: &str, asked: &Uri) -> Option<String> {
        if !self.provider.serves(method, asked.path()) {
            return None;
        }
        let url = url::Url::parse(&self.url).ok()?;
        let base = url.path().trim_end_matches('/');
        // OpenAI's base URLs hold the version by custom. People write the others' with and without it.
        let has_version = (self.provider == Provider::OpenAi && !base.is_empty())
            || ["/v1", "/v1beta"].iter().any(|version| base.ends_with(version));
        let after_version = asked.path()[1..].find('/')? + 1;
        let path = format!("{base}{}", &asked.path()[if has_version { after_version } else { 0 }..]);
        let query: Vec<&str> =
            asked.query().unwrap_or_default().split('&').filter(|part| QUERY_PARTS.contains(part)).collect();
        Some(if query.is_empty() { path } else { format!("{path}?{}", query.join("&")) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn route(provider: Provider, url: Option<&str>, request: &str) -> Option<String> {
        let (method, path) = request.split_once(' ').unwrap();
        Relay::new(provider, url, "a-key".into(), 1).unwrap().route(method, &path.parse().unwrap())
    }

    #[test]
    fn a_request_is_joined_to_the_operators_url_with_one_version() {
        let chat = "POST /v1/chat/completions";
        let stream = "POST /v1beta/models/gemini-2.5-pro:streamGenerateContent?key=mine&alt=sse";
        for (provider, url, request, expected) in [
            (Provider::OpenAi, None, chat, "/v1/chat/completions"),
            (Provider::OpenAi, Some("https://a.example/api/v1/"), chat, "/api/v1/chat/completions"),
            (Provider::OpenAi, Some("https://a.example/v1beta/openai"), chat, "/v1beta/openai/chat/completions"),
            (
                Provider::Anthropic,
                Some("https://a.example/v1"),
                "POST /v1/messages?beta=true",
                "/v1/messages?beta=true",
            ),
            (Provider::Anthropic, Some("https://a.example/v1/gw"), "GET /v1/models", "/v1/gw/v1/models"),
            (Provider::Gemini, Some(""), stream, "/v1beta/models/gemini-2.5-pro:streamGenerateContent?alt=sse"),
        ] {
            assert_eq!(route(provider, url, request).as_deref(), Some(expected));
        }
    }

    #[test]
    fn nothing_but_the_models_api_is_relayed() {
        for request in [
            "GET /",
            "GET /v1/files",
            "GET /v1/responses",
            "DELETE /v1/models/mine",
            "POST /v1/messages",
            "POST /v1/responses/../files",
            "GET /v1/models/..",
            "GET /v1/models/a%2f..%2f..%2ffiles",
            "POST //a.example/v1/responses",
        ] {
            assert_eq!(route(Provider::OpenAi, None, request), None, "{request}");
        }
        assert_eq!(route(Provider::Anthropic, None, "POST /v1/messages/batches"), None);
    }

    #[test]
    fn a_chosen_model_is_the_only_one() {
        let relay = |provider| Relay::new(provider, None, "a-key".into(), 1).unwrap().only_model("m1");
        let permits = |body: &str| relay(Provider::OpenAi).permits_model("/v1/responses", body.as_bytes());
        assert!(permits(r#"{"input": [{"model": "m2"}], "model": "m1"}"#));
        assert!(![r#"{"model": "m2"}"#, r#"{"model": "m1", "model": "m2"}"#, "{}", ""].into_iter().any(permits));
        let permits = |path| relay(Provider::Gemini).permits_model(path, b"");
        assert!(permits("/v1beta/models/m1:countTokens") && !permits("/v1beta/models/m1-pro:countTokens"));
    }

    #[test]
    fn max_tokens_is_renamed_only_for_a_model_that_refuses_it() {
        let mended = |model| {
            let relay = Relay::new(Provider::OpenAi, None, "a-key".into(), 1).unwrap().only_model(model);
            relay.mended_body("/v1/chat/completions", br#"{"max_tokens": 9, "n": 1}"#).map(String::from_utf8)
        };
        assert_eq!(mended(Provider::OpenAi.default_model()).unwrap().unwrap(), r#"{"n":1,"max_completion_tokens":9}"#);
        assert!(mended("o3").is_some() && ["gpt-4o", "gpt-oss-20b", "olmo-2"].map(mended).iter().all(Option::is_none));
    }

    #[test]
    fn a_key_is_trimmed_and_never_shown() {
        let relay = Relay::new(Provider::OpenAi, None, " a-key\r\n".into(), 1).unwrap();
        assert_eq!(relay.credential().1, "Bearer a-key");
        assert!(!format!("{relay:?}").contains("a-key"));
        let error = Relay::new(Provider::Gemini, None, "a-key\nx: y".into(), 1).unwrap_err();
        assert_eq!(error, "GEMINI_API_KEY is empty or holds more than a key; set it again");
    }
}
