//! Requests to a server on the reporter's own machine: curl, HTTPie, raw HTTP, or `GET /x` in a sentence.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;

const JSON: &str = "Content-Type: application/json";
const FORM: &str = "Content-Type: application/x-www-form-urlencoded";

#[derive(Debug, Clone, PartialEq, Eq, Default)]
pub struct HttpRequest {
    pub method: String,
    pub port: Option<u16>,
    pub path: String,
    pub headers: Vec<String>,
    pub body: String,
    /// The reporter saw the answer's head too.
    pub shows_head: bool,
    /// It has an option or a file that cannot be given here.
    pub is_partial: bool,
}

impl HttpRequest {
    pub fn read(text: &str) -> Option<Self> {
        if let Some(request) = Self::raw(text) {
            return Some(request);
        }
        let words = shlex::split(&text.replace("\\\n", " "))?;
        let words = words.split(|word| word == "|").next()?;
        let mut request = match words.split_first()? {
            (program, rest) if program == "curl" => Self::curl(rest),
            (program, rest) if program == "http" || program == "xh" => Self::httpie(rest),
            _ => None,
        }?;
        if request.method.is_empty() {
            request.method = if request.body.is_empty() { "GET" } else { "POST" }.into();
        }
        Some(request)
    }

    /// Takes the port and the path of an address, if it is a local one.
    fn aim(&mut self, address: &str) -> bool {
        let local =
            pattern!(r"^(?:http://)?(?:(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])(?::(\d+))?|:(\d+))([/?]\S*)?$");
        let Some(found) = local.captures(address) else { return false };
        self.port = found.get(1).or(found.get(2)).and_then(|port| port.as_str().parse().ok());
        self.path =
            format!("/{}", found.get(3).map_or("", |path| path.as_str().strip_prefix('/').unwrap_or(path.as_str())));
        true
    }

    fn add_type(&mut self, header: &str) {
        if !self.body.is_empty() && !self.headers.iter().any(|one| one.to_lowercase().starts_with("content-type:")) {
            self.headers.push(header.into());
        }
    }

    fn raw(text: &str) -> Option<Self> {
        let (head, body) = text.split_once("\n\n").unwrap_or((text, ""));
        let first = pattern!(r"^(GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS) +(\S+)(?: HTTP/[\d.]+)?$")
            .captures(head.lines().next()?)?;
        let is_ours =
            |line: &&str| !pattern!(r"(?i)^(?:host|content-length|connection|accept-encoding):").is_match(line);
        let mut request = Self {
            method: first[1].into(),
            path: first[2].into(),
            headers: head.lines().skip(1).filter(|line| line.contains(':')).filter(is_ours).map(String::from).collect(),
            body: body
                .split("\nHTTP/")
                .next()
                .filter(|body| !body.starts_with("HTTP/"))
                .unwrap_or_default()
                .trim()
                .into(),
            ..Self::default()
        };
        let is_unspecific = request.path.contains(['<', '{']);
        request.is_partial = request.body.is_empty() && request.method.starts_with('P');
        ((request.path.starts_with('/') || request.aim(&first[2])) && !is_unspecific).then_some(request)
    }

    fn curl(words: &[String]) -> Option<Self> {
        let (mut request, mut words, mut kind) = (Self::default(), words.iter().map(String::as_str), FORM);
        while let Some(word) = words.next() {
            match word {
                "-X" | "--request" => request.method = words.next()?.to_uppercase(),
                "-H" | "--header" => request.headers.push(words.next()?.into()),
                "-b" | "--cookie" => request.headers.push(format!("Cookie: {}", words.next()?)),
                "-u" | "--user" => {
                    request.headers.push(format!("Authorization: Basic {}", STANDARD.encode(words.next()?)))
                }
                "-d" | "--data" | "--data-raw" | "--data-binary" | "--json" => {
                    let data = words.next()?;
                    kind = if word == "--json" { JSON } else { kind };
                    request.is_partial |= data.starts_with('@');
                    request.body.extend([if request.body.is_empty() { "" } else { "&" }, data]);
                }
                "-I" | "--head" => (request.method, request.shows_head) = ("HEAD".into(), true),
                "--include" | "--verbose" => request.shows_head = true,
                "--silent" | "--url" => {}
                _ if pattern!(r"^-[sSivkg]+$").is_match(word) => request.shows_head |= word.contains(['i', 'v']),
                _ if word.starts_with("-X") => request.method = word[2..].to_uppercase(),
                _ => request.is_partial |= !request.aim(word),
            }
        }
        request.add_type(kind);
        Some(request).filter(|request| !request.path.is_empty())
    }

    fn httpie(words: &[String]) -> Option<Self> {
        let (mut request, mut fields) = (Self { shows_head: true, ..Self::default() }, serde_json::Map::new());
        for word in words {
            let item = pattern!(r"(?s)^([\w-]+)(==|:=|=|:)(.*)$").captures(word).filter(|_| !request.path.is_empty());
            match item.as_ref().map(|item| (&item[1], &item[2], &item[3])) {
                Some((key, "==", value)) => {
                    request.path.extend([if request.path.contains('?') { "&" } else { "?" }, key, "=", value])
                }
                Some((key, ":=", value)) => drop(fields.insert(key.into(), serde_json::from_str(value).ok()?)),
                Some((key, "=", value)) => drop(fields.insert(key.into(), value.into())),
                Some((key, _, value)) => request.headers.push(format!("{key}: {value}")),
                None if word.chars().all(char::is_alphabetic) => request.method = word.to_uppercase(),
                None if ["-b", "--body"].contains(&word.as_str()) => request.shows_head = false,
                None => request.is_partial |= !request.aim(word) && !["-v", "-j", "--json"].contains(&word.as_str()),
            }
        }
        if !fields.is_empty() {
            request.body = serde_json::Value::from(fields).to_string();
        }
        request.add_type(JSON);
        Some(request).filter(|request| !request.path.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_way_to_write_a_request_gives_the_same_one() {
        let wanted = ("POST".to_owned(), "/posts".to_owned(), vec![JSON.to_owned()], r#"{"n":1}"#.to_owned(), false);
        for text in [
            r#"curl -s -X POST -H 'Content-Type: application/json' -d '{"n":1}' http://localhost:81/posts | jq ."#,
            "curl --json '{\"n\":1}' \\\n  127.0.0.1:81/posts",
            "http :81/posts n:=1",
            "POST /posts HTTP/1.1\nHost: localhost\nContent-Type: application/json\n\n{\"n\":1}",
        ] {
            let HttpRequest { method, path, headers, body, is_partial, .. } = HttpRequest::read(text).unwrap();
            assert_eq!((method, path, headers, body, is_partial), wanted, "{text}");
        }
    }

    #[test]
    fn a_request_to_another_machine_is_none_and_one_with_a_file_is_partial() {
        for text in ["curl https://example.com/posts", "curl http://localhost.example.com/", "GET /posts/<id>"] {
            assert_eq!(HttpRequest::read(text), None, "{text}");
        }
        assert!(HttpRequest::read("curl -F a=@photo.png localhost:81/up").unwrap().is_partial);
    }
}
