package functions;

import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.messaging.Message;

@SpringBootApplication
public class Application {
  public static void main(String[] args) {
    SpringApplication.run(Application.class, args);
  }

  /** Answers a request with a greeting and what was sent. */
  @Bean
  public Function<Message<String>, Map<String, String>> function(
      @Value("${greeting:Hello}") String greeting) {
    return request -> new TreeMap<>(Map.of("greeting", greeting, "received", request.getPayload()));
  }
}
