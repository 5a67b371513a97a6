package functions;

import io.quarkus.funqy.Funq;
import io.quarkus.funqy.knative.events.CloudEvent;
import io.quarkus.funqy.knative.events.CloudEventBuilder;

public class Function {
  /** An event's JSON data. */
  public record Data(String message) {}

  /** Answers an event with a new one that has the same data. */
  @Funq
  public CloudEvent<Data> function(CloudEvent<Data> event) {
    return CloudEventBuilder.create().source("/function").type("function.echo").build(event.data());
  }
}
