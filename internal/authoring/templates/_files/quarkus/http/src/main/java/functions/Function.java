package functions;

import io.quarkus.funqy.Funq;

public class Function {
  /** The request's JSON. */
  public record Input(String message) {}

  /** The response's JSON. */
  public record Output(String greeting, String received) {}

  /** Answers a request with a greeting and the message that was sent. */
  @Funq
  public Output function(Input input) {
    return new Output(System.getenv().getOrDefault("GREETING", "Hello"), input.message());
  }
}
