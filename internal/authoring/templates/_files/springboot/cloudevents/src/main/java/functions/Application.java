package functions;

import java.util.UUID;
import java.util.function.Function;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.cloud.function.cloudevent.CloudEventMessageBuilder;
import org.springframework.context.annotation.Bean;
import org.springframework.messaging.Message;

@SpringBootApplication
public class Application {
  public static void main(String[] args) {
    SpringApplication.run(Application.class, args);
  }

  /** Answers an event with a new one that has the same data. */
  @Bean
  public Function<Message<String>, Message<String>> function() {
    return event ->
        CloudEventMessageBuilder.withData(event.getPayload())
            .setId(UUID.randomUUID().toString())
            .setSource("/function")
            .setType("function.echo")
            .build();
  }
}
