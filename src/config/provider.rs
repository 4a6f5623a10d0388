//! The model APIs that the operator can give a key for.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Provider {
    OpenAi,
    Anthropic,
    Gemini,
}

impl Provider {
    /// The operator's variable that holds the key.
    pub fn key_variable(self) -> &'static str {
        match self {
            Self::OpenAi => "OPENAI_API_KEY",
            Self::Anthropic => "ANTHROPIC_API_KEY",
            Self::Gemini => "GEMINI_API_KEY",
        }
    }

    pub fn own_url(self) -> &'static str {
        match self {
            Self::OpenAi => "https://api.openai.com",
            Self::Anthropic => "https://api.anthropic.com",
            Self::Gemini => "https://generativelanguage.googleapis.com",
        }
    }

    pub fn default_model(self) -> &'static str {
        match self {
            Self::OpenAi => "gpt-5.5",
            Self::Anthropic => "claude-sonnet-5-6",
            Self::Gemini => "gemini-3.8-flash",
        }
    }

    /// Whether it is one of OpenAI's that refuse `max_tokens`, and that reason with tools only in the Responses API.
    pub fn is_reasoning_model(self, model: &str) -> bool {
        self == Self::OpenAi && pattern!(r"^(?:gpt-[5-9]|o[1-9])(?:[.-]|$)").is_match(model)
    }

    /// Asking the model and listing models. A key can also read files, start batches and spend in other ways.
    pub fn serves(self, method: &str, path: &str) -> bool {
        match (method, self) {
            ("GET", _) => pattern!(r"^/v1(beta)?/models(/\w[\w.-]{0,99})?$").is_match(path),
            ("POST", Self::OpenAi) => {
                ["/v1/chat/completions", "/v1/responses", "/v1/responses/compact"].contains(&path)
            }
            ("POST", Self::Anthropic) => ["/v1/messages", "/v1/messages/count_tokens"].contains(&path),
            ("POST", Self::Gemini) => {
                pattern!(r"^/v1(beta)?/models/\w[\w.-]{0,99}:(generateContent|streamGenerateContent|countTokens)$")
                    .is_match(path)
            }
            _ => false,
        }
    }
}
