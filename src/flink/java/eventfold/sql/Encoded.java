package eventfold.sql;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Base64;

/** Reads the numbers and bytes in which Kafka Connect and Debezium write decimals and times. */
public final class Encoded {
  /** The widest decimal needs 16 bytes, but some writers pad it. */
  public static final int MAX_DECIMAL_BYTES = 64;

  private static final int MAX_DIGITS = 38;
  private static final int MAX_SHIFT = 200;

  private Encoded() {}

  public static BigDecimal fromUnscaled(byte[] bytes, int scale, int places, String at) {
    if (bytes.length > 0 && bytes.length <= MAX_DECIMAL_BYTES) {
      long by = (long) places - scale;
      BigInteger factor = BigInteger.TEN.pow((int) Math.min(Math.abs(by), MAX_SHIFT));
      BigInteger unscaled = new BigInteger(bytes);
      BigDecimal value =
          new BigDecimal(by >= 0 ? unscaled.multiply(factor) : unscaled.divide(factor), places);
      boolean isExact = by >= 0 || unscaled.remainder(factor).signum() == 0;
      if (isExact && value.precision() <= MAX_DIGITS) return value;
    }
    return Failures.fail(
        "a decimal of scale %d does not fit DECIMAL(%d,%d)".formatted(scale, MAX_DIGITS, places),
        at);
  }

  public static byte[] fromBase64(String text, String at) {
    try {
      if (text.length() % 4 == 0) return Base64.getDecoder().decode(text);
    } catch (IllegalArgumentException notBase64) {
      // The rejection below says so.
    }
    return Failures.fail(Failures.shown(text) + " is not base64", at);
  }

  public static long fromEpoch(long count, String unit, String at) {
    if (unit.equals("millis")) return Times.fromEpochMs(count, at);
    return Times.fromEpochMicros(unit.equals("nanos") ? Math.floorDiv(count, 1000) : count, at);
  }

  public static long fromMidnight(long count, String unit, String at) {
    long micros = count < 0 ? -1 : fromEpoch(count, unit, at);
    if (micros < 0 || micros >= Times.MICROS_PER_DAY)
      Failures.fail(count + " " + unit + " is no time of day", at);
    return micros;
  }
}
