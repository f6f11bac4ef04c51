package eventfold.decode;

import eventfold.sql.Type.Field;
import java.util.List;
import java.util.function.Supplier;

/** The messages of one binary writer's schema. */
interface Body {
  /** One way for an event to lie in them: the branches taken to reach it. */
  interface Place {
    /** Of the record or message that is there. */
    String fullName();

    /** Reads the event of the message that was last given to {@code find}. */
    Supplier<Object[]> reader(List<Field> fields, List<String> envelopeFields);
  }

  /** It gives the same object for the same place. */
  Place find(byte[] message, int start);
}
