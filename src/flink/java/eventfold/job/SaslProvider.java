package eventfold.job;

import java.security.Provider;
import java.security.Security;
import java.util.Map;
import javax.security.auth.callback.CallbackHandler;
import javax.security.sasl.SaslClient;
import javax.security.sasl.SaslClientFactory;
import javax.security.sasl.SaslException;

/**
 * Gives each job the SASL client of its own class loader. Kafka registers its clients once for the
 * whole JVM, so on a session cluster only the first job could log in.
 */
final class SaslProvider extends Provider implements SaslClientFactory {
  private static final long serialVersionUID = 1;

  private static final String KAFKA = "org.apache.kafka.common.security.";
  private static final String SCRAM = "scram.internals.ScramSaslClient$ScramSaslClientFactory";
  private static final Map<String, String> FACTORIES =
      Map.of(
          "OAUTHBEARER",
          "oauthbearer.internals.OAuthBearerSaslClient$OAuthBearerSaslClientFactory",
          "SCRAM-SHA-256",
          SCRAM,
          "SCRAM-SHA-512",
          SCRAM);

  private SaslProvider() {
    super("eventfold-kafka-sasl", "1", "Kafka's SASL clients, by class loader");
    for (String mechanism : FACTORIES.keySet()) {
      putService(
          new Service(this, "SaslClientFactory", mechanism, getClass().getName(), null, null) {
            @Override
            public Object newInstance(Object parameter) {
              return SaslProvider.this;
            }
          });
    }
  }

  /** Only the first call in a JVM has an effect. */
  static void install() {
    Security.insertProviderAt(new SaslProvider(), 1);
  }

  @Override
  public SaslClient createSaslClient(
      String[] mechanisms,
      String user,
      String protocol,
      String server,
      Map<String, ?> properties,
      CallbackHandler handler)
      throws SaslException {
    if (handler == null) return null;
    try {
      Class<?> factory =
          Class.forName(
              KAFKA + FACTORIES.get(mechanisms[0]), true, handler.getClass().getClassLoader());
      return ((SaslClientFactory) factory.getConstructor().newInstance())
          .createSaslClient(mechanisms, user, protocol, server, properties, handler);
    } catch (ReflectiveOperationException notKafkas) {
      // The next provider is asked.
      return null;
    }
  }

  @Override
  public String[] getMechanismNames(Map<String, ?> properties) {
    return FACTORIES.keySet().toArray(new String[0]);
  }
}
