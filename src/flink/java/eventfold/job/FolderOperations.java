package eventfold.job;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.iceberg.LocationProviders;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.LocationProvider;
import org.slf4j.LoggerFactory;

/**
 * A table without a catalog, as eventfold keeps it: a commit creates metadata/vN.metadata.json for
 * the next N. Iceberg's HadoopTables would commit by renaming, which can overwrite another writer's
 * commit.
 */
final class FolderOperations implements TableOperations {
  private static final Pattern VERSION_FILE = Pattern.compile("v([1-9]\\d*)\\.metadata\\.json");

  private final String root;
  private final FileIO io;
  private final MetadataFolder folder;
  private TableMetadata current;
  private long version;

  FolderOperations(String root, FileIO io) {
    this.root = root;
    this.io = io;
    this.folder = MetadataFolder.at(root + "/metadata", io);
  }

  private static String fileOf(long version) {
    return "v" + version + ".metadata.json";
  }

  private List<Long> versions() {
    try {
      return folder.names().stream()
          .map(VERSION_FILE::matcher)
          .filter(Matcher::matches)
          .map(match -> Long.valueOf(match.group(1)))
          .toList();
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }

  private long highest() {
    return versions().stream().max(Long::compare).orElse(0L);
  }

  /** Null if there is no such table. */
  @Override
  public TableMetadata current() {
    return current == null ? refresh() : current;
  }

  @Override
  public TableMetadata refresh() {
    // Unless it is still the highest, what was read may be a stalled writer's and no part of the
    // table.
    for (long highest; (highest = highest()) != version; version = highest) {
      current = TableMetadataParser.read(io, metadataFileLocation(fileOf(highest)));
    }
    return current;
  }

  @Override
  public void commit(TableMetadata base, TableMetadata metadata) {
    if (base != current) throw new CommitFailedException("%s has changed", root);
    long next = version + 1;
    boolean created;
    try {
      created =
          folder.put(
              fileOf(next),
              TableMetadataParser.toJson(metadata).getBytes(StandardCharsets.UTF_8),
              false);
      // A later version was either built on this one, or is so far ahead that this number had been
      // freed again.
      if (created && highest() != next)
        throw new IOException("another writer has committed to " + root + " since");
    } catch (IOException | RuntimeException error) {
      throw new CommitStateUnknownException(error);
    }
    if (!created) throw new CommitFailedException("Another writer of %s was first", root);
    current = null;
    version = 0;
    tidy(next, metadata.previousFiles().size());
  }

  private void tidy(long newest, int kept) {
    try {
      folder.put("version-hint.text", Long.toString(newest).getBytes(StandardCharsets.UTF_8), true);
      for (long old : versions())
        if (old < newest - kept) io.deleteFile(metadataFileLocation(fileOf(old)));
    } catch (IOException | RuntimeException error) {
      LoggerFactory.getLogger(FolderOperations.class)
          .warn("Cannot tidy {} after a commit", root, error);
    }
  }

  @Override
  public FileIO io() {
    return io;
  }

  @Override
  public String metadataFileLocation(String name) {
    return root + "/metadata/" + name;
  }

  @Override
  public LocationProvider locationProvider() {
    return LocationProviders.locationsFor(current().location(), current().properties());
  }
}
