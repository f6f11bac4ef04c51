package eventfold.job;

/** A mistake that the user can mend, and that no restart does. */
public final class Refusal extends RuntimeException {
  private static final long serialVersionUID = 1;

  Refusal(String message) {
    super(message, null, false, false);
  }

  /** For a task to throw: the job fails whatever its restart strategy. */
  RuntimeException fatal() {
    return new org.apache.flink.runtime.execution.SuppressRestartsException(this);
  }
}
