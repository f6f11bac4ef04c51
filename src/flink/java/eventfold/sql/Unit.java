package eventfold.sql;

import java.util.List;
import java.util.Locale;

/** A unit of time, with its length in one of an interval's three parts. */
public enum Unit {
  YEAR(12, 0, 0, "y yr yrs"),
  QUARTER(3, 0, 0, ""),
  MONTH(1, 0, 0, "mon mons"),
  WEEK(0, 7, 0, "w"),
  DAY(0, 1, 0, "d"),
  HOUR(0, 0, 3_600_000_000L, "h hr hrs"),
  MINUTE(0, 0, 60_000_000, "m min mins"),
  SECOND(0, 0, 1_000_000, "s sec secs"),
  MILLISECOND(0, 0, 1000, "ms msec msecs"),
  MICROSECOND(0, 0, 1, "us usec usecs");

  final int months;
  final int days;
  final long micros;
  private final List<String> spellings;

  Unit(int months, int days, long micros, String abbreviations) {
    this.months = months;
    this.days = days;
    this.micros = micros;
    this.spellings =
        List.of((name() + " " + name() + "s " + abbreviations).toLowerCase(Locale.ROOT).split(" "));
  }

  static Unit named(String name) {
    for (Unit unit : values())
      if (unit.spellings.contains(name.toLowerCase(Locale.ROOT))) return unit;
    return null;
  }
}
