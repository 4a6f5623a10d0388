//! The REST API.

use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use super::{BOT, Issue, MAINTAINER, REPORTER, Request, State, TOKEN, USER_TOKEN, WRITTEN_AT, refusal, reply, user};

type Key = (String, u64);

impl State {
    pub(super) fn add_comment(&mut self, key: &Key, login: &str, body: &str) -> Value {
        self.comments_written += 1;
        let id = 9_400_000_000 + self.comments_written;
        let html_url = format!("{}/{}/issues/{}#issuecomment-{id}", self.url, key.0, key.1);
        let comment =
            json!({"id": id, "html_url": html_url, "user": user(login), "body": body, "updated_at": WRITTEN_AT});
        self.issues.get_mut(key).unwrap().comments.push(comment.clone());
        comment
    }

    pub fn issue_json(&self, key: &Key) -> Value {
        let issue = &self.issues[key];
        let mut value = json!({
            "number": key.1,
            "html_url": format!("{}/{}/issues/{}", self.url, key.0, key.1),
            "title": issue.title,
            "body": issue.body,
            "user": user(REPORTER),
            "labels": issue.labels.iter().map(|(name, _)| json!({"name": name})).collect::<Value>(),
            "created_at": issue.created_at.as_deref().unwrap_or("2026-01-15T10:00:00Z"),
            "state": if issue.closed { "closed" } else { "open" },
            "state_reason": issue.state_reason,
            "locked": issue.locked,
            "comments": issue.comments.len(),
        });
        if issue.is_pull_request {
            value["pull_request"] = json!({"merged_at": null});
        }
        value
    }
}

pub(super) fn answer(state: &mut State, request: &Request) -> Response {
    let login = match request.header("authorization").strip_prefix("Bearer ") {
        None => None,
        Some(TOKEN) => Some(BOT),
        Some(USER_TOKEN) => Some(MAINTAINER),
        Some(_) => return refusal(401, "Bad credentials"),
    };
    let method = request.method.as_str();
    if method != "GET" && login.is_none() {
        return refusal(401, "Requires authentication");
    }
    let parts: Vec<_> = request.path.split('/').skip(3).collect();
    let (repo, rest) = match &parts[..] {
        ["user"] if login == Some(MAINTAINER) => return reply(200, user(MAINTAINER)),
        ["user"] => return refusal(403, "Resource not accessible by integration"),
        ["repos", owner, name, rest @ ..] => (format!("{owner}/{name}"), rest),
        _ => return refusal(404, "Not Found"),
    };
    let private = state.private.contains(&repo);
    if !state.root.join(format!("{repo}.git")).exists() || (private && login.is_none()) {
        return refusal(404, "Not Found");
    }

    match (method, rest) {
        ("GET", []) => reply(200, json!({"full_name": repo, "private": private, "default_branch": "main"})),
        ("GET", ["collaborators", login, "permission"]) => {
            let role = state.roles.get(*login).copied().unwrap_or("read");
            let permission = match role {
                "triage" => "read",
                "maintain" => "write",
                other => other,
            };
            reply(200, json!({"permission": permission, "role_name": role, "user": user(login)}))
        }
        ("GET", ["issues"]) => {
            let is_closed = request.parameter("state").unwrap() == "closed";
            let label = request.parameter("labels");
            let is_listed = |(key, issue): &(&Key, &Issue)| {
                let has = |label: &String| issue.labels.iter().any(|(name, _)| name.eq_ignore_ascii_case(label));
                let is_here = key.0 == repo && !issue.deleted && issue.transferred_to.is_none();
                is_here && issue.closed == is_closed && label.as_ref().is_none_or(has)
            };
            let listed = state.issues.iter().filter(is_listed).map(|(key, _)| state.issue_json(key));
            page(&state.url, request, &listed.collect::<Vec<_>>())
        }
        ("GET", ["git", "commits", id]) => {
            let parents = super::git::parents(&state.root.join(format!("{repo}.git")), id);
            reply(200, json!({"sha": id, "parents": parents.iter().map(|id| json!({"sha": id})).collect::<Value>()}))
        }
        ("GET", ["commits", id, "pulls"]) => {
            let pull = |number| json!({"number": number, "merged_at": WRITTEN_AT});
            reply(200, state.merged.get(*id).into_iter().map(pull).collect())
        }
        ("POST", ["issues", .., "reactions"]) => {
            state.reactions.push(rest[..rest.len() - 1].join("/"));
            reply(201, request.json())
        }
        ("PATCH", ["issues", "comments", id]) => {
            let id: u64 = id.parse().unwrap();
            let mut comments = state.issues.values_mut().flat_map(|issue| &mut issue.comments);
            let Some(comment) = comments.find(|comment| comment["id"] == id) else { return refusal(404, "Not Found") };
            comment["body"] = request.json()["body"].take();
            reply(200, comment.clone())
        }
        (_, ["issues", number, rest @ ..]) => {
            on_issue(state, request, &(repo, number.parse().unwrap()), rest, login.unwrap_or_default())
        }
        _ => refusal(404, "Not Found"),
    }
}

fn on_issue(state: &mut State, request: &Request, key: &Key, rest: &[&str], login: &str) -> Response {
    let url = state.url.clone();
    let Some(issue) = state.issues.get_mut(key) else { return refusal(404, "Not Found") };
    if issue.deleted {
        return refusal(410, "This issue was deleted");
    }
    if let Some((repo, number)) = &issue.transferred_to {
        let rest: String = rest.iter().map(|part| format!("/{part}")).collect();
        let location = format!("{url}/api/v3/repos/{repo}/issues/{number}{rest}?{}", request.query);
        return ([("location", location)], refusal(301, "Moved Permanently")).into_response();
    }

    match (request.method.as_str(), rest) {
        ("GET", []) => reply(200, state.issue_json(key)),
        ("PATCH", []) => {
            let change = request.json();
            (issue.closed, issue.state_reason) =
                (change["state"] == "closed", change["state_reason"].as_str().map(Into::into));
            reply(200, state.issue_json(key))
        }
        ("GET", ["comments"]) => page(&url, request, &issue.comments),
        ("GET", ["events"]) => {
            let event =
                |(name, by): &(String, String)| json!({"event": "labeled", "actor": user(by), "label": {"name": name}});
            let reopened = issue.reopened_by.iter().map(|by| json!({"event": "reopened", "actor": user(by)}));
            page(&url, request, &issue.labels.iter().map(event).chain(reopened).collect::<Vec<_>>())
        }
        ("POST", ["comments"]) if issue.locked => refusal(403, "Unable to create comment because issue is locked."),
        ("POST", ["comments"]) => match request.json()["body"].as_str().unwrap() {
            body if body.len() > 65_536 => refusal(422, "Body is too long (maximum is 65536 characters)"),
            body => reply(201, state.add_comment(key, login, body)),
        },
        ("POST", ["labels"]) => {
            for name in request.json()["labels"].as_array().unwrap() {
                issue.labels.retain(|(present, _)| name != present);
                issue.labels.push((name.as_str().unwrap().into(), login.into()));
            }
            reply(200, state.issue_json(key)["labels"].take())
        }
        ("DELETE", ["labels", encoded]) => {
            let name = url::form_urlencoded::parse(encoded.as_bytes()).next().unwrap().0;
            let Some(index) = issue.labels.iter().position(|(present, _)| *present == name) else {
                return refusal(404, "Label does not exist");
            };
            issue.labels.remove(index);
            reply(200, state.issue_json(key)["labels"].take())
        }
        _ => refusal(404, "Not Found"),
    }
}

fn page(url: &str, request: &Request, items: &[Value]) -> Response {
    let number = |name, default| request.parameter(name).map_or(default, |value| value.parse::<usize>().unwrap());
    let (size, page) = (number("per_page", 30).min(100), number("page", 1));
    let body = reply(200, items.iter().skip((page - 1) * size).take(size).cloned().collect());
    if page * size >= items.len() {
        return body;
    }
    let filters = request.query.split('&').filter(|pair| !pair.contains("page=") && !pair.is_empty());
    let filters: String = filters.map(|pair| format!("{pair}&")).collect();
    let link = |page, name| format!("<{url}{}?{filters}per_page={size}&page={page}>; rel=\"{name}\"", request.path);
    ([("link", format!("{}, {}", link(1, "first"), link(page + 1, "next")))], body).into_response()
}
