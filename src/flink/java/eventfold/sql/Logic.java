package eventfold.sql;

/** SQL's three-valued logic, in which null is unknown. */
public final class Logic {
  private Logic() {}

  public static boolean isTrue(Boolean value) {
    return value != null && value;
  }

  public static boolean isFalse(Boolean value) {
    return value != null && !value;
  }

  /** The result of an AND or an OR that no side has decided. */
  public static Boolean unlessUnknown(boolean result, Boolean... sides) {
    for (Boolean side : sides) if (side == null) return null;
    return result;
  }
}
