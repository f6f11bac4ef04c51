package eventfold.sql;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A format of strptime, which the compiler has checked and cut into pieces. */
public final class TimeFormat {
  private enum Part {
    YEAR,
    MONTH,
    DAY,
    DAY_OF_YEAR,
    HOUR,
    MINUTE,
    SECOND,
    MICROS,
    HALF,
    OFFSET,
    UNUSED
  }

  /** {@code read} gives null for a value out of range. */
  private record Step(Pattern pattern, Part part, Function<Matcher, Long> read) {}

  private static final long[] START = {1900, 1, 1, 0, 0, 0, 0, 0, -1, 0, 0};
  private static final String MONTHS =
      "january|february|march|april|may|june|july|august|september|october|november|december";
  private static final String WEEKDAYS = "monday|tuesday|wednesday|thursday|friday|saturday|sunday";
  private static final String BLANK = "[ \\t-\\r]";

  private final String format;
  private final List<Step> steps = new ArrayList<>();

  public TimeFormat(String format, String[] pieces) {
    this.format = format;
    steps.add(skipped(BLANK + "*"));
    for (String piece : pieces) steps.add(stepOf(piece));
    steps.add(skipped(BLANK + "*+\\z"));
  }

  private static Step stepOf(String piece) {
    return switch (piece) {
      case "%Y" -> digits(Part.YEAR, 4, 0, 9999);
      case "%y" ->
          step("\\d\\d?", Part.YEAR, match -> number(match) + (number(match) < 69 ? 2000 : 1900));
      case "%m" -> digits(Part.MONTH, 2, 1, 12);
      case "%b" -> word(Part.MONTH, abbreviated(MONTHS), 1);
      case "%B" -> word(Part.MONTH, MONTHS, 1);
      case "%d" -> digits(Part.DAY, 2, 1, 31);
      case "%j" -> digits(Part.DAY_OF_YEAR, 3, 1, 366);
      case "%a" -> word(Part.UNUSED, abbreviated(WEEKDAYS), 0);
      case "%A" -> word(Part.UNUSED, WEEKDAYS, 0);
      case "%H" -> digits(Part.HOUR, 2, 0, 23);
      case "%I" -> digits(Part.HOUR, 2, 1, 12);
      case "%p" -> word(Part.HALF, "am|pm", 0);
      case "%M" -> digits(Part.MINUTE, 2, 0, 59);
      case "%S" -> digits(Part.SECOND, 2, 0, 59);
      case "%g" -> step("\\d{1,3}", Part.MICROS, match -> TimeText.fraction(match.group()));
      case "%f" -> step("\\d{1,6}", Part.MICROS, match -> TimeText.fraction(match.group()));
      case "%z" ->
          step("([+-])(\\d\\d)(?::?(\\d\\d))?", Part.OFFSET, match -> TimeText.offset(match, 1));
      case "%%" -> skipped("%");
      default -> skipped(piece.matches(BLANK + "+") ? BLANK + "+" : Pattern.quote(piece));
    };
  }

  private static Step step(String pattern, Part part, Function<Matcher, Long> read) {
    return new Step(Pattern.compile(pattern), part, read);
  }

  private static Step skipped(String pattern) {
    return step(pattern, Part.UNUSED, match -> 0L);
  }

  private static long number(Matcher match) {
    return Long.parseLong(match.group());
  }

  private static Step digits(Part part, int width, int min, int max) {
    return step(
        "\\d{1," + width + "}",
        part,
        match -> number(match) < min || number(match) > max ? null : (Long) number(match));
  }

  private static Step word(Part part, String words, long first) {
    List<String> list = List.of(words.split("\\|"));
    return step(
        "(?i)" + words,
        part,
        match -> list.indexOf(match.group().toLowerCase(Locale.ROOT)) + first);
  }

  private static String abbreviated(String words) {
    return words.replaceAll("(\\w{3})\\w*", "$1");
  }

  public long read(String text, String at) {
    Long timestamp = parse(text);
    if (timestamp == null)
      Failures.fail(
          Failures.shown(text) + " does not fit the format " + Failures.shown(format), at);
    return timestamp;
  }

  private Long parse(String text) {
    long[] parts = START.clone();
    int position = 0;
    for (Step step : steps) {
      Matcher match = step.pattern.matcher(text).region(position, text.length());
      Long value = match.lookingAt() ? step.read.apply(match) : null;
      if (value == null) return null;
      parts[step.part.ordinal()] = value;
      position = match.end();
    }
    return timestampOf(part -> parts[part.ordinal()]);
  }

  private static Long timestampOf(Function<Part, Long> parts) {
    long dayOfYear = parts.apply(Part.DAY_OF_YEAR);
    long half = parts.apply(Part.HALF);
    long hour = parts.apply(Part.HOUR);
    Integer days =
        Times.validDate(parts.apply(Part.YEAR), parts.apply(Part.MONTH), parts.apply(Part.DAY));
    if (days == null || half >= 0 && hour > 12) return null;
    long hours = half < 0 ? hour : hour % 12 + half * 12;
    long seconds = hours * 3600 + parts.apply(Part.MINUTE) * 60 + parts.apply(Part.SECOND);
    long micros = seconds * 1_000_000 + parts.apply(Part.MICROS) - parts.apply(Part.OFFSET);
    return Times.timestamp(days + Math.max(0, dayOfYear - 1), micros);
  }
}
