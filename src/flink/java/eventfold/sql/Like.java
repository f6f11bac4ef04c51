package eventfold.sql;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A LIKE pattern. Each stretch between two % has a fixed length, so its first match is the best
 * one.
 */
public final class Like {
  private final List<Pattern> stretches = new ArrayList<>();
  private final boolean ignoreCase;

  public Like(String pattern, String escape, boolean ignoreCase) {
    this.ignoreCase = ignoreCase;
    StringBuilder stretch = new StringBuilder("\\A");
    boolean escaped = false;
    for (String character : pattern.codePoints().mapToObj(Character::toString).toList()) {
      if (!escaped && character.equals(escape)) {
        escaped = true;
        continue;
      }
      if (!escaped && character.equals("%")) {
        stretches.add(Pattern.compile(stretch.toString(), Pattern.DOTALL));
        stretch.setLength(0);
      } else if (!escaped && character.equals("_")) {
        stretch.append('.');
      } else {
        stretch
            .append("\\x{")
            .append(Integer.toHexString(folded(character).codePointAt(0)))
            .append('}');
      }
      escaped = false;
    }
    stretches.add(Pattern.compile(stretch + "\\z", Pattern.DOTALL));
  }

  private String folded(String text) {
    return ignoreCase ? LetterCase.lower(text) : text;
  }

  public boolean matches(String text) {
    String subject = folded(text);
    int from = 0;
    for (Pattern stretch : stretches) {
      Matcher match = stretch.matcher(subject);
      // A search may begin between the halves of a surrogate pair.
      do {
        if (from > subject.length() || !match.find(from)) return false;
        from = match.start() + 1;
      } while (match.start() < subject.length()
          && Character.isLowSurrogate(subject.charAt(match.start())));
      from = match.end();
    }
    return true;
  }
}
