//! The API's description, made from the table of routes and the types of their code.

use q3_admin::event::Event;
use schemars::SchemaGenerator;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use super::PREFIX;
use super::route::{Failure, Head, Route};

/// An OpenAPI 3.1 document.
pub fn document(routes: &[Route]) -> Value {
    let settings = SchemaSettings::draft2020_12()
        .with(|it| it.definitions_path = "/components/schemas".into());
    let (mut generator, mut paths) = (settings.into_generator(), json!({}));
    for route in routes {
        let method = route.head.method.as_str().to_lowercase();
        paths[format!("{PREFIX}{}", route.head.path)][method] = operation(route, &mut generator);
    }
    // The data of each server-sent event, and the body of a webhook's post.
    let event = json!({ "content": { "application/json": { "schema": generator.subschema_for::<Event>() } } });
    json!({
        "openapi": "3.1.0",
        "info": { "title": "q3ded", "version": env!("CARGO_PKG_VERSION") },
        "security": [{ "token": [] }],
        "paths": paths,
        "webhooks": { "event": { "post": { "requestBody": event, "responses": { "2XX": { "description": "Taken" } } } } },
        "components": {
            "securitySchemes": { "token": { "type": "http", "scheme": "bearer" } },
            "schemas": generator.take_definitions(true),
        },
    })
}

fn operation(route: &Route, generator: &mut SchemaGenerator) -> Value {
    let (Head { method, path, role, summary, query }, text) =
        (&route.head, json!({ "type": "string" }));
    let in_path = path.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}'));
    let in_path =
        in_path.map(|name| json!({ "name": name, "in": "path", "required": true, "schema": text }));
    let in_query = query.map(|[name, meaning]| json!({ "name": name, "in": "query", "description": meaning, "schema": text }));
    let output =
        route.output.map_or(json!({}), |describe| json!({ "schema": describe(generator) }));
    let failure =
        json!({ "application/json": { "schema": generator.subschema_for::<Failure<'_>>() } });
    let mut operation = json!({
        "operationId": format!("{method}_{path}").to_lowercase().replace(['/', '.'], "_").replace(['{', '}'], ""),
        "summary": summary,
        "description": format!("Needs the role {} or a higher one.", role.name()),
        "x-role": role,
        "parameters": in_path.chain(in_query).collect::<Vec<_>>(),
        "responses": {
            "200": { "description": "Done", "content": { route.media_type: output } },
            "default": { "description": "Not done", "content": failure },
        },
    });
    if let Some(describe) = route.input {
        operation["requestBody"] =
            json!({ "content": { "application/json": { "schema": describe(generator) } } });
    }
    operation
}
