package functions;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.Map;
import org.junit.jupiter.api.Test;
import org.springframework.messaging.support.GenericMessage;

class ApplicationTest {
  @Test
  void greets() {
    var reply = new Application().function("Hello").apply(new GenericMessage<>("ping"));
    assertEquals(Map.of("greeting", "Hello", "received", "ping"), reply);
  }
}
