"""Compares the ride table with the events that were produced: compare_rides.py BROKERS TOPIC EVENTS RECEIPTS TABLE.

The expected rows are worked out here, from the events and the broker's receipts alone. Prints a JSON report.
"""

import base64
import json
import sys

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json
import pyarrow.parquet as pq
from confluent_kafka import TopicCollection
from confluent_kafka.admin import AdminClient
from read_table import open_table

brokers, topic, events_file, receipts_file, table_dir = sys.argv[1:]
ORDER = [("_sourcePartition", "ascending"), ("_offset", "ascending")]


def topic_id():
    """The id as Kafka's own tools print it: URL-safe base64 without padding."""
    admin = AdminClient({"bootstrap.servers": brokers, "enable.metrics.push": False})
    found = admin.describe_topics(TopicCollection([topic]))[topic].result().topic_id
    halves = (found.get_most_significant_bits(), found.get_least_significant_bits())
    raw = b"".join(half.to_bytes(8, "big", signed=True) for half in halves)
    return base64.urlsafe_b64encode(raw).decode().rstrip("=")


def instant(milliseconds):
    return pc.multiply_checked(milliseconds, 1000).cast(pa.timestamp("us", "UTC"))


def expected_rows():
    events = pyarrow.json.read_json(events_file).combine_chunks()
    receipts = pq.read_table(receipts_file)
    types = events["type"].chunk(0)
    field = events["fields"].chunk(0).field
    name = pc.extract_regex(types, "^DriverRide(?P<event>[A-Z][a-z]+)(?P<ride>[A-Z][a-z]+)Event$")
    ride_type = pc.utf8_upper(name.field("ride"))

    def block(symbol, **members):
        return pa.StructArray.from_arrays(members.values(), list(members), mask=pc.not_equal(ride_type, symbol))

    return pa.table(
        {
            "eventTime": instant(field("timestamp")),
            "driverId": field("driverId"),
            "rideId": field("rideId"),
            "cityId": field("cityId"),
            "eventType": pc.utf8_upper(name.field("event")),
            "rideType": ride_type,
            "fareAmount": field("fareAmount"),
            "durationMins": field("durationMins").cast(pa.int32()),
            "standardRideAttributes": block(
                "STANDARD", vehicleClass=field("vehicleClass"), surgeMultiplier=field("surgeMultiplier")
            ),
            "sharedRideAttributes": block(
                "SHARED", passengerCount=field("passengerCount").cast(pa.int32()), poolingScore=field("poolingScore")
            ),
            "scheduledRideAttributes": block(
                "SCHEDULED",
                scheduledTime=instant(field("scheduledTime")),
                advanceBookingMinutes=field("advanceBookingMinutes").cast(pa.int32()),
            ),
            "_type": types,
            "_source": pa.repeat(topic, len(types)),
            "_sourceId": pa.repeat(topic_id(), len(types)),
            "_sourcePartition": receipts["partition"].cast(pa.int32()),
            "_offset": receipts["offset"],
            "_index": pa.repeat(pa.scalar(0, pa.int32()), len(types)),
            "_timestamp": instant(receipts["timestampMs"]),
        }
    )


def leaves(table):
    """Each column that is not a struct, each struct's members, and whether each struct is there."""
    flat = table.flatten()
    columns = {name: flat[name] for name in flat.column_names}
    columns |= {f"{f.name} IS NULL": table[f.name].is_null() for f in table.schema if pa.types.is_struct(f.type)}
    # How wide Arrow's string offsets are is the reader's choice, and no part of the table.
    return {name: c.cast(pa.string()) if pa.types.is_large_string(c.type) else c for name, c in columns.items()}


def difference(found, expected):
    if found is None or expected is None:
        return "only one side has this column"
    if found.equals(expected):
        return None
    if found.type != expected.type or len(found) != len(expected):
        return f"found {len(found)} of {found.type}, expected {len(expected)} of {expected.type}"
    return next(f"row {i}: found {a}, expected {b}" for i, (a, b) in enumerate(zip(found, expected)) if a != b)


table = open_table(table_dir).scan().to_arrow().sort_by(ORDER)
found, expected = leaves(table), leaves(expected_rows().sort_by(ORDER))
differences = {name: text for name in found | expected if (text := difference(found.get(name), expected.get(name)))}
report = {
    "rows": len(table),
    "types": len(table["_type"].unique()),
    "partitions": len(table["_sourcePartition"].unique()),
    "differences": differences,
}
json.dump(report, sys.stdout)
