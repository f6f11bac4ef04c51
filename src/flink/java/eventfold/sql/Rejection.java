package eventfold.sql;

/**
 * Thrown to reject one message. It carries no stack, because a bad topic throws it for every
 * message.
 */
public final class Rejection extends RuntimeException {
  private static final long serialVersionUID = 1;

  public final String reason;

  public Rejection(String reason, String message) {
    super(message, null, false, false);
    this.reason = reason;
  }
}
