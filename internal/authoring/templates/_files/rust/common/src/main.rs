//! Serves the handler and the health endpoints.

mod handler;

use actix_web::{App, HttpResponse, HttpServer, web};
use std::{env, io};

#[actix_web::main]
async fn main() -> io::Result<()> {
    // `fnpipe run` sets LISTEN_ADDRESS, to keep the function on loopback.
    let address = env::var("LISTEN_ADDRESS").unwrap_or_else(|_| {
        let port = env::var("PORT").unwrap_or_else(|_| "8080".into());
        format!("0.0.0.0:{port}")
    });
    HttpServer::new(|| {
        App::new()
            .route("/health/liveness", web::get().to(HttpResponse::Ok))
            .route("/health/readiness", web::get().to(HttpResponse::Ok))
            .configure(handler::routes)
    })
    .bind(address)?
    .run()
    .await
}
