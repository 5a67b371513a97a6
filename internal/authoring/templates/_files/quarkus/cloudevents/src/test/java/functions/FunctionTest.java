package functions;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.quarkus.funqy.knative.events.CloudEventBuilder;
import org.junit.jupiter.api.Test;

class FunctionTest {
  @Test
  void echoes() {
    var data = new Function.Data("ping");
    var reply = new Function().function(CloudEventBuilder.create().build(data));
    assertEquals("function.echo", reply.type());
    assertEquals(data, reply.data());
  }
}
