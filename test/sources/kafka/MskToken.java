import java.util.List;
import java.util.Map;
import javax.security.auth.callback.Callback;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerTokenCallback;
import software.amazon.msk.auth.iam.IAMOAuthBearerLoginCallbackHandler;

/** Prints the token that AWS's library makes of the environment's credentials. */
public class MskToken {
  public static void main(String[] args) throws Exception {
    var handler = new IAMOAuthBearerLoginCallbackHandler();
    handler.configure(Map.of(), "OAUTHBEARER", List.of());
    var asked = new OAuthBearerTokenCallback();
    handler.handle(new Callback[] {asked});
    System.out.println(asked.token().value());
  }
}
