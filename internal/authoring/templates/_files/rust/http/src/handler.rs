use actix_web::{HttpRequest, HttpResponse, web};
use serde_json::json;
use std::env;

pub fn routes(config: &mut web::ServiceConfig) {
    config.route("/", web::to(index));
}

/// Answers a request with a greeting and what was sent.
pub async fn index(_request: HttpRequest, body: String) -> HttpResponse {
    let greeting = env::var("GREETING").unwrap_or_else(|_| "Hello".into());
    HttpResponse::Ok().json(json!({"greeting": greeting, "received": body}))
}

#[cfg(test)]
mod tests {
    use actix_web::{App, test};

    #[actix_web::test]
    async fn greets() {
        let app = test::init_service(App::new().configure(super::routes)).await;
        let request = test::TestRequest::post().set_payload("ping").to_request();
        let body = test::call_and_read_body(&app, request).await;
        assert_eq!(body, r#"{"greeting":"Hello","received":"ping"}"#);
    }
}
