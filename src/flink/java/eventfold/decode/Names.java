package eventfold.decode;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.stream.IntStream;

/** Names as people spell them. */
final class Names {
  private Names() {}

  static String lower(String name) {
    return name.toLowerCase(Locale.ROOT);
  }

  /**
   * The item with exactly this name or, failing that, the only one that differs in letter case
   * alone.
   */
  static <T> T find(List<T> items, String name, Function<T, String> nameOf) {
    for (T item : items) if (nameOf.apply(item).equals(name)) return item;
    List<T> loose =
        items.stream().filter(item -> lower(nameOf.apply(item)).equals(lower(name))).toList();
    return loose.size() == 1 ? loose.get(0) : null;
  }

  /** The candidate that a mistyped name most likely meant, if any is close. */
  static String nearest(String name, List<String> candidates) {
    String wanted = folded(name);
    String best = null;
    int bestDistance = wanted.length() < 2 ? 1 : Math.max(1, wanted.length() / 3) + 1;
    for (String candidate : candidates) {
      String folded = folded(candidate);
      if (Math.abs(folded.length() - wanted.length()) >= bestDistance) continue;
      int apart = isSwap(wanted, folded) ? 1 : distance(wanted, folded);
      if (apart >= bestDistance) continue;
      best = candidate;
      bestDistance = apart;
    }
    return best;
  }

  private static String folded(String name) {
    return lower(name).replace("_", "").replace("-", "");
  }

  private static boolean isSwap(String a, String b) {
    int at = Arrays.mismatch(a.toCharArray(), b.toCharArray());
    return at >= 0
        && at + 1 < a.length()
        && a.length() == b.length()
        && a.charAt(at) == b.charAt(at + 1)
        && a.charAt(at + 1) == b.charAt(at)
        && a.endsWith(b.substring(at + 2));
  }

  private static int distance(String a, String b) {
    int[] row = IntStream.rangeClosed(0, b.length()).toArray();
    for (int i = 0; i < a.length(); i++) {
      int diagonal = row[0]++;
      for (int j = 0; j < b.length(); j++) {
        int replaced = diagonal + (a.charAt(i) == b.charAt(j) ? 0 : 1);
        diagonal = row[j + 1];
        row[j + 1] = Math.min(replaced, Math.min(row[j], diagonal) + 1);
      }
    }
    return row[b.length()];
  }

  /** Whether the text fits a pattern in which * stands for any text. */
  static boolean fitsWildcard(String pattern, String text) {
    String[] parts = pattern.split("\\*", -1);
    String tail = parts[parts.length - 1];
    if (!text.startsWith(parts[0]) || !text.endsWith(tail)) return false;
    int position = parts[0].length();
    for (int i = 1; i < parts.length - 1; i++) {
      int found = text.indexOf(parts[i], position);
      if (found < 0) return false;
      position = found + parts[i].length();
    }
    return position <= text.length() - tail.length();
  }
}
