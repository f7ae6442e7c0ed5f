//! What every route has in common: the token, the role, the body and the form of its answers.

use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::Request;
use axum::http::header::{
    CACHE_CONTROL, CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE, X_CONTENT_TYPE_OPTIONS,
};
use axum::http::request::Parts;
use axum::http::{HeaderValue, Method, StatusCode};
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use percent_encoding::percent_decode_str;
use q3_admin::{Admin, Caller, Cause, Refusal, Role, TokenHash};
use q3_server::{Desk, Server};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::PREFIX;
use crate::Site;
use crate::auth::Denial;

const MAX_BODY_LEN: usize = 64 << 10;
const BODY_PATIENCE: Duration = Duration::from_secs(10);

pub type Outcome<T> = Result<T, Refusal>;
type Handler = Box<
    dyn Fn(Arc<Site>, Call) -> Pin<Box<dyn Future<Output = Outcome<Response>> + Send>>
        + Send
        + Sync,
>;
type Describe = fn(&mut SchemaGenerator) -> Schema;

/// The body of a request that needs none.
#[derive(Deserialize, JsonSchema)]
pub struct Nothing {}

/// The answer to an action.
#[derive(Serialize, JsonSchema)]
pub struct Done {
    /// What was done, as the console would say it.
    pub output: String,
}

/// The answer to a request that has failed.
#[derive(Serialize, JsonSchema)]
pub struct Failure<'a> {
    /// Why.
    error: &'a str,
}

/// A request whose sender may make it.
pub struct Call {
    pub caller: Caller,
    pub token: TokenHash,
    /// The values of the path's `{parts}`.
    pub parameters: Vec<String>,
    /// The value of the route's query parameter.
    pub query: Option<String>,
    pub request: Parts,
    body: Bytes,
}

/// A route, but for its code.
pub struct Head {
    pub method: Method,
    pub path: &'static str,
    pub role: Role,
    pub summary: &'static str,
    /// The name and the meaning of its query parameter.
    pub query: Option<[&'static str; 2]>,
}

pub struct Route {
    pub head: Head,
    pub input: Option<Describe>,
    pub media_type: &'static str,
    pub output: Option<Describe>,
    handler: Handler,
}

impl Head {
    pub fn taking(self, name: &'static str, meaning: &'static str) -> Self {
        Self { query: Some([name, meaning]), ..self }
    }

    /// With code that makes its own response.
    pub fn raw<F>(
        self,
        media_type: &'static str,
        work: impl Fn(Arc<Site>, Call) -> F + Send + Sync + 'static,
    ) -> Route
    where
        F: Future<Output = Outcome<Response>> + Send + 'static,
    {
        let handler: Handler = Box::new(move |site, call| Box::pin(work(site, call)));
        Route { head: self, input: None, media_type, output: None, handler }
    }

    /// With code that runs on this thread, and answers in JSON.
    pub fn here<O, F>(self, work: impl Fn(Arc<Site>, Call) -> F + Send + Sync + 'static) -> Route
    where
        O: Serialize + JsonSchema,
        F: Future<Output = Outcome<O>> + Send + 'static,
    {
        let answer = move |site, call| {
            let outcome = work(site, call);
            async { Ok(json(&outcome.await?)) }
        };
        Route {
            output: Some(SchemaGenerator::subschema_for::<O>),
            ..self.raw("application/json", answer)
        }
    }

    /// With code that runs on the game thread. The JSON is read and written on this one.
    pub fn in_game<I, O>(self, work: fn(&mut Server, &Call, I) -> Outcome<O>) -> Route
    where
        I: DeserializeOwned + JsonSchema + Send + 'static,
        O: Serialize + JsonSchema + Send + 'static,
    {
        let has_body = [Method::POST, Method::PUT].contains(&self.method);
        let route = self.here(move |site: Arc<Site>, call: Call| async move {
            let body = Some(call.body.trim_ascii()).filter(|it| !it.is_empty()).unwrap_or(b"{}");
            let input = serde_json::from_slice(body).map_err(|cause| {
                Cause::Invalid.because(format_args!("The body is not the JSON expected: {cause}"))
            })?;
            site.game.ask(move |server| work(server, &call, input)).await?
        });
        Route { input: has_body.then_some(SchemaGenerator::subschema_for::<I>), ..route }
    }
}

impl Route {
    pub async fn answer(&self, site: Arc<Site>, request: Request) -> Response {
        let mut response = self.attempt(site, request).await;
        response.headers_mut().entry(CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
        response.headers_mut().insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
        response
    }

    async fn attempt(&self, site: Arc<Site>, request: Request) -> Response {
        let (request, body) = request.into_parts();
        let (caller, token) = match site.guard.admit(&request, &site.hub) {
            Ok(admitted) => admitted,
            Err(denial) => return deny(&denial),
        };
        if caller.role < self.head.role {
            let (has, needs) = (caller.role.name(), self.head.role.name());
            return failure(
                StatusCode::FORBIDDEN,
                &format!("This needs the role {needs}; the token's is {has}."),
            );
        }
        let body =
            match tokio::time::timeout(BODY_PATIENCE, axum::body::to_bytes(body, MAX_BODY_LEN))
                .await
            {
                Ok(Ok(body)) => body,
                Ok(Err(_)) => {
                    return failure(StatusCode::PAYLOAD_TOO_LARGE, "A body can be 64 KiB at most.");
                }
                Err(_) => {
                    return failure(
                        StatusCode::REQUEST_TIMEOUT,
                        "The body did not arrive in time.",
                    );
                }
            };
        let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let parts = self.head.path.split('/').zip(request.uri.path()[PREFIX.len()..].split('/'));
        let parameters =
            parts.filter(|(it, _)| it.starts_with('{')).map(|(_, it)| decode(it)).collect();
        let mut pairs =
            request.uri.query().unwrap_or_default().split('&').filter_map(|it| it.split_once('='));
        let query = self.head.query.and_then(|[name, _]| pairs.find(|(it, _)| *it == name));
        let query = query.map(|(_, value)| decode(value));
        let outcome =
            (self.handler)(site, Call { caller, token, parameters, query, request, body }).await;
        outcome.unwrap_or_else(|Refusal { cause, message }| {
            let status = match cause {
                Cause::Invalid => StatusCode::BAD_REQUEST,
                Cause::Forbidden => StatusCode::FORBIDDEN,
                Cause::Missing => StatusCode::NOT_FOUND,
                Cause::Failed => StatusCode::SERVICE_UNAVAILABLE,
            };
            failure(status, &message)
        })
    }
}

fn deny(denial: &Denial) -> Response {
    let unauthorized = |why| {
        ([(WWW_AUTHENTICATE, "Bearer")], failure(StatusCode::UNAUTHORIZED, why)).into_response()
    };
    match denial {
        Denial::NoToken => unauthorized("Send the header Authorization: Bearer TOKEN."),
        Denial::WrongToken => unauthorized("That token is not known."),
        Denial::TooManyTries(wait) => {
            let seconds = wait.as_secs() + 1;
            let why = format!("Too many wrong tokens. Try again in {seconds} s.");
            ([(RETRY_AFTER, seconds)], failure(StatusCode::TOO_MANY_REQUESTS, &why)).into_response()
        }
    }
}

fn json(value: &impl Serialize) -> Response {
    let text = serde_json::to_string(value).expect("every key is a string");
    ([(CONTENT_TYPE, "application/json")], text + "\n").into_response()
}

pub fn failure(status: StatusCode, error: &str) -> Response {
    (status, json(&Failure { error })).into_response()
}

/// A number from a path, a query or a header.
pub fn number<T: std::str::FromStr>(text: &str) -> Outcome<T> {
    text.trim()
        .parse()
        .map_err(|_| Cause::Invalid.because(format_args!("\"{text}\" is not a whole number.")))
}

/// Does `work` at the admin feature's desk.
pub fn at_desk<T>(
    server: &mut Server,
    work: impl FnOnce(&mut Admin, &mut Desk<'_>) -> Outcome<T>,
) -> Outcome<T> {
    server
        .with_feature(work)
        .unwrap_or_else(|| Err(Cause::Failed.because("This server has no admin feature.")))
}
