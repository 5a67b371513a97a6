package functions;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;
import org.springframework.cloud.function.cloudevent.CloudEventMessageBuilder;
import org.springframework.cloud.function.cloudevent.CloudEventMessageUtils;

class ApplicationTest {
  @Test
  void echoes() {
    var reply = new Application().function().apply(CloudEventMessageBuilder.withData("ping").build());
    assertEquals("function.echo", CloudEventMessageUtils.getType(reply));
    assertEquals("ping", reply.getPayload());
  }
}
