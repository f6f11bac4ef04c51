package eventfold.sql;

import com.google.re2j.Matcher;
import com.google.re2j.Pattern;
import java.util.Objects;

/** An RE2 regular expression with DuckDB's options. */
public final class Regex {
  private final Pattern pattern;

  /** Of two options that contradict each other, the later counts. */
  public Regex(String pattern, String options) {
    int ignoreCase = options.matches(".*i[^c]*") ? Pattern.CASE_INSENSITIVE : 0;
    int dotAll = options.matches(".*s[^mnp]*") ? Pattern.DOTALL : 0;
    this.pattern =
        Pattern.compile(
            options.contains("l") ? Pattern.quote(pattern) : pattern, ignoreCase | dotAll);
  }

  public boolean matches(String text) {
    return pattern.matcher(text).find();
  }

  public String extract(String text, int group) {
    Matcher match = pattern.matcher(text);
    return match.find() ? groupOf(match, group) : "";
  }

  private static String groupOf(Matcher match, int group) {
    return Objects.requireNonNullElse(match.group(group), "");
  }

  /** A number in {@code replacement} stands for that group. */
  public String replace(String text, Object[] replacement, boolean all, String at) {
    Matcher match = pattern.matcher(text);
    StringBuilder result = new StringBuilder();
    int copied = 0;
    int lastEnd = -1;
    for (int from = 0; from <= text.length() && match.find(from); ) {
      int start = match.start();
      int end = match.end();
      // RE2 takes no empty match right after another match.
      if (end > start || start != lastEnd) {
        result.append(text, copied, start);
        for (Object part : replacement)
          result.append(part instanceof Integer group ? groupOf(match, group) : part);
        Failures.limitLength(result.length(), at);
        copied = lastEnd = end;
        if (!all) break;
      }
      from =
          end > start
              ? end
              : end + (end < text.length() ? Character.charCount(text.codePointAt(end)) : 1);
    }
    return result.append(text, copied, text.length()).toString();
  }
}
