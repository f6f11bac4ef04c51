"""Prints a table's rows as JSON with exact values: read_table.py FOLDER [ROW_FILTER]."""

import json
import re
import struct
import sys
import uuid
from pathlib import Path

import pyarrow as pa
from pyiceberg.table import StaticTable


def open_table(folder):
    """The table at its highest metadata version. The version hint may lag behind."""
    files = Path(folder, "metadata").resolve().iterdir()
    versions = {int(m[1]): f for f in files if (m := re.fullmatch(r"v(\d+)\.metadata\.json", f.name))}
    return StaticTable.from_metadata(str(versions[max(versions)]))


def tagged(scalar):
    """A value, or [tag, content] where JSON would lose its digits or its kind."""
    kind = scalar.type
    if not scalar.is_valid:
        return None
    if pa.types.is_struct(kind):
        return ["struct", [[field.name, tagged(scalar[i])] for i, field in enumerate(kind)]]
    if pa.types.is_map(kind):
        return ["map", [[tagged(entry[0]), tagged(entry[1])] for entry in scalar.values]]
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        return ["list", [tagged(item) for item in scalar.values]]
    if pa.types.is_date(kind):
        return scalar.value
    if pa.types.is_timestamp(kind) or pa.types.is_time(kind):
        assert kind.unit == "us", kind
        return ["bigint", str(scalar.value)]
    value = scalar.as_py()
    if pa.types.is_int64(kind):
        return ["bigint", str(value)]
    if pa.types.is_decimal(kind):
        return ["bigint", f"{value:.{kind.scale}f}".replace(".", "")]
    if isinstance(value, float):
        return ["double", struct.pack(">d", value).hex()]
    if isinstance(value, bytes):
        return ["bytes", value.hex()]
    return str(value) if isinstance(value, uuid.UUID) else value


if __name__ == "__main__":
    table = open_table(sys.argv[1]).scan(*sys.argv[2:]).to_arrow()
    rows = [tagged(row) for batch in table.to_batches() for row in batch.to_struct_array()]
    json.dump(rows, sys.stdout)
