"""Produces ride events with Confluent's Avro serializer: produce_rides.py BROKERS REGISTRY TOPIC SCHEMAS EVENTS RECEIPTS.

EVENTS is JSON Lines of {"type": ..., "fields": {...}}. RECEIPTS gets the broker's answer to each, in the same order.
"""

import json
import sys
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from confluent_kafka import Producer
from confluent_kafka.schema_registry import SchemaRegistryClient, record_subject_name_strategy
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

brokers, registry_url, topic, schemas_dir, events_file, receipts_file = sys.argv[1:]

registry = SchemaRegistryClient({"url": registry_url})
serializers = {
    path.stem: AvroSerializer(registry, path.read_text(), conf={"subject.name.strategy": record_subject_name_strategy})
    for path in Path(schemas_dir).glob("*.avsc")
}
producer = Producer(
    {
        "bootstrap.servers": brokers,
        "enable.idempotence": True,
        "enable.metrics.push": False,
        "compression.type": "lz4",
        "linger.ms": 200,
    }
)
receipts = {"line": [], "partition": [], "offset": [], "timestampMs": []}


def delivered(line, error, message):
    if error:
        raise RuntimeError(f"line {line} was not delivered: {error}")
    for column, value in zip(receipts.values(), (line, message.partition(), message.offset(), message.timestamp()[1])):
        column.append(value)


context = SerializationContext(topic, MessageField.VALUE)
with open(events_file) as events:
    for line, text in enumerate(events):
        event = json.loads(text)
        value = serializers[event["type"]](event["fields"], context)
        producer.produce(topic, value, event["fields"]["driverId"], on_delivery=partial(delivered, line))
        if line % 1000 == 0:
            producer.poll(0)
            while len(producer) > 50_000:
                producer.poll(0.1)
producer.flush()
pq.write_table(pa.table(receipts).sort_by("line"), receipts_file)
