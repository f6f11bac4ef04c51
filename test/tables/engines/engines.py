"""Answers one request for each line of JSON on standard input: engines.py CLASS_PATH.

A request is [function, *arguments], and its answer is {"result": ...} or {"error": "..."}.
"""

import functools
import json
import os
import shutil
import sys
import traceback
from pathlib import Path

SPARK_SETTINGS = {
    "spark.master": "local[1]",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.extraClassPath": sys.argv[1],
    "spark.driver.extraJavaOptions": "-XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.shuffle.partitions": "1",
    "spark.sql.extensions": "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
}

catalogs = {}
open_rewrites = {}


@functools.cache
def session():
    from pyspark.sql import SparkSession

    return SparkSession.builder.config(map=SPARK_SETTINGS).getOrCreate()


def spark(folder, sql):
    """The tables in the warehouse of this one go by their own names."""
    warehouse = str(Path(folder).parent)
    name = catalogs.setdefault(warehouse, f"warehouse{len(catalogs)}")
    settings = {"": "org.apache.iceberg.spark.SparkCatalog", ".type": "hadoop", ".cache-enabled": "false"}
    for key, value in {**settings, ".warehouse": f"file://{warehouse}"}.items():
        session().conf.set(f"spark.sql.catalog.{name}{key}", value)
    session().sql(f"USE {name}")
    return [list(row) for row in session().sql(sql).collect()]


def spark_rest(uri, sql):
    settings = {"": "org.apache.iceberg.spark.SparkCatalog", ".type": "rest", ".cache-enabled": "false", ".uri": uri}
    for key, value in settings.items():
        session().conf.set(f"spark.sql.catalog.rest{key}", value)
    session().sql("USE rest.eventfold")
    return [list(row) for row in session().sql(sql).collect()]


def clickhouse(folder, sql):
    import chdb

    table = f"WITH {Path(folder).name} AS (SELECT * FROM icebergLocal('{folder}'))"
    answer = chdb.query(f"{table} {sql} SETTINGS output_format_json_quote_64bit_integers = 0", "JSONCompact")
    return json.loads(answer.bytes())["data"]


def newest_metadata(folder):
    return str(max(Path(folder, "metadata").glob("v*.metadata.json"), key=lambda path: int(path.name.split(".")[0][1:])))


def polars(folder, sql):
    import polars as pl

    return pl.SQLContext({Path(folder).name: pl.scan_iceberg(newest_metadata(folder))}).execute(sql).collect().rows()


def pyiceberg(folder, sql):
    """PyIceberg reads the rows, and Polars only runs the SQL on them."""
    import polars as pl
    from pyiceberg.table import StaticTable

    rows = pl.from_arrow(StaticTable.from_metadata(newest_metadata(folder)).scan().to_arrow())
    return pl.SQLContext({Path(folder).name: rows}).execute(sql).collect().rows()


def begin_rewrite(folder):
    """Replaces one file with a copy, through the calls that Spark's compaction makes, all but the commit."""
    iceberg = session()._jvm.org.apache.iceberg
    table = iceberg.hadoop.HadoopTables().load(f"file://{folder}")
    old = table.newScan().planFiles().iterator().next().file()
    path = shutil.copy(old.location().removeprefix("file://"), f"{folder}/data/00000-0-rewritten-00001.parquet")
    new = iceberg.DataFiles.builder(table.spec()).copy(old).withPath(f"file://{path}").build()
    start = table.currentSnapshot().snapshotId()
    open_rewrites[folder] = table.newRewrite().validateFromSnapshot(start).deleteFile(old).addFile(new)


def commit_rewrite(folder):
    open_rewrites.pop(folder).commit()


def remove_orphans(folder):
    """Deletes every file that Iceberg's library does not reach from the table, whatever its name or age."""
    name = Path(folder).name
    queries = [f"SELECT file FROM {name}.metadata_log_entries", f"SELECT manifest_list FROM {name}.snapshots"]
    queries += [f"SELECT path FROM {name}.all_manifests", f"SELECT file_path FROM {name}.all_files"]
    reached = {Path(path).name for [path] in spark(folder, " UNION ALL ".join(queries))}
    orphans = [path for path in Path(folder).rglob("*") if path.is_file() and path.name not in reached]
    for path in orphans:
        path.unlink()
    return [path.name for path in orphans]


FUNCTIONS = {each.__name__: each for each in [spark, spark_rest, clickhouse, polars, pyiceberg, begin_rewrite, commit_rewrite, remove_orphans]}

# The engines print to standard output too.
answers = os.fdopen(os.dup(1), "w", buffering=1)
os.dup2(2, 1)
for line in sys.stdin:
    function, *arguments = json.loads(line)
    try:
        answer = {"result": FUNCTIONS[function](*arguments)}
    except Exception:
        answer = {"error": traceback.format_exc()}
    print(json.dumps(answer), file=answers)
