package functions;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;

class FunctionTest {
  @Test
  void greets() {
    var reply = new Function().function(new Function.Input("ping"));
    assertEquals(new Function.Output("Hello", "ping"), reply);
  }
}
