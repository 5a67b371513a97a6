use actix_web::{Error, error::ErrorInternalServerError, web};
use cloudevents::{Event, EventBuilder, EventBuilderV10};
use uuid::Uuid;

pub fn routes(config: &mut web::ServiceConfig) {
    config.route("/", web::post().to(handle));
}

/// Answers an event with a new one that has the same data.
pub async fn handle(mut event: Event) -> Result<Event, Error> {
    let mut reply = EventBuilderV10::new()
        .id(Uuid::new_v4())
        .source("/function")
        .ty("function.echo");
    if let (content_type, _, Some(data)) = event.take_data() {
        let content_type = content_type.unwrap_or_else(|| "application/json".into());
        reply = reply.data(content_type, data);
    }
    reply.build().map_err(ErrorInternalServerError)
}

#[cfg(test)]
mod tests {
    use cloudevents::{AttributesReader, Event};

    #[actix_web::test]
    async fn echoes() {
        let mut event = Event::default();
        event.set_data("text/plain", "ping");
        let reply = super::handle(event.clone()).await.unwrap();
        assert_eq!(reply.ty(), "function.echo");
        assert_eq!(reply.data(), event.data());
    }
}
