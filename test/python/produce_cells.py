"""Produces the same three events in every format and arrangement: produce_cells.py BROKERS REGISTRY PREFIX.

Each goes to the topic PREFIX-FORMAT-ARRANGEMENT, through Confluent's serializers. Its types have a namespace of
their own. The third event names its schema by GUID in a header, and so does its key.
"""

import json
import sys
from datetime import datetime, timedelta, timezone

from confluent_kafka import Producer
from confluent_kafka import schema_registry as sr
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, text_format, timestamp_pb2

brokers, registry_url, prefix = sys.argv[1:]
registry = sr.SchemaRegistryClient({"url": registry_url})
producer = Producer({"bootstrap.servers": brokers, "enable.idempotence": True, "enable.metrics.push": False})

AT = datetime(1970, 1, 1, tzinfo=timezone.utc) + timedelta(microseconds=1731508712229224)
EVENTS = [
    ("Purchase", {"customer": 9007199254740993, "at": AT, "item": "tea"}),
    ("Pageview", {"customer": -1, "at": AT, "url": "/é"}),
    ("Purchase", {"customer": 0, "at": AT, "item": ""}),
]
OWN_FIELD = {"Purchase": "item", "Pageview": "url"}
STRATEGIES = {
    "references": sr.topic_subject_name_strategy,
    "union": sr.topic_subject_name_strategy,
    "record-name": sr.record_subject_name_strategy,
    "topic-record-name": sr.topic_record_subject_name_strategy,
}


def referring(kind, subjects, main):
    """`main`, with a reference to each schema of `subjects`, which are registered first."""
    for subject, schema in subjects.items():
        registry.register_schema(subject, sr.Schema(json.dumps(schema), kind))
    return sr.Schema(json.dumps(main), kind, [sr.SchemaReference(subject, subject, 1) for subject in subjects])


def avro(space, arrangement, name, fields, conf):
    time = {"type": "long", "logicalType": "timestamp-micros"}
    records = {
        f"{space}.{each}": {
            "type": "record",
            "name": f"{space}.{each}",
            "fields": [{"name": "customer", "type": "long"}, {"name": "at", "type": time}, {"name": own, "type": "string"}],
        }
        for each, own in OWN_FIELD.items()
    }
    chosen = (f"{space}.{name}", fields)
    if arrangement == "references":
        wrapper = {"type": "record", "name": f"{space}.Event", "fields": [{"name": "event", "type": list(records)}]}
        return AvroSerializer(registry, referring("AVRO", records, wrapper), conf=conf), {"event": chosen}
    if arrangement == "union":
        return AvroSerializer(registry, json.dumps(list(records.values())), conf=conf), chosen
    return AvroSerializer(registry, json.dumps(records[chosen[0]]), conf=conf), fields


def json_schema(space, arrangement, name, fields, conf):
    common = {"customer": {"type": "integer"}, "at": {"type": "string", "format": "date-time"}}
    objects = {
        f"{space}.{each}.json": {
            "title": f"{space}.{each}",
            "type": "object",
            "properties": {**common, own: {"type": "string"}},
            "required": [*common, own],
        }
        for each, own in OWN_FIELD.items()
    }
    if arrangement == "references":
        schema = referring("JSON", objects, {"oneOf": [{"$ref": path} for path in objects]})
    else:
        schema = json.dumps({"oneOf": list(objects.values())} if arrangement == "union" else objects[f"{space}.{name}.json"])
    return JSONSerializer(schema, registry, conf=conf), {**fields, "at": AT.isoformat()}


def compiled(space, name, body, imports=()):
    """A file's messages by name. There is no protoc here, so it is written as a descriptor."""
    head = f'name: "{space}/{name}.proto" package: "{space}" syntax: "proto3" '
    head += "".join(f'dependency: "{path}" ' for path in imports)
    proto = text_format.Parse(head + body, descriptor_pb2.FileDescriptorProto())
    file = descriptor_pool.Default().AddSerializedFile(proto.SerializeToString())
    return {name: message_factory.GetMessageClass(each) for name, each in file.message_types_by_name.items()}


def protobuf(space, arrangement, name, fields, conf):
    time = [timestamp_pb2.DESCRIPTOR.name]
    messages = {
        each: f"""message_type {{ name: "{each}"
            field {{ name: "customer" number: 1 label: LABEL_OPTIONAL type: TYPE_SINT64 }}
            field {{ name: "at" number: 2 label: LABEL_OPTIONAL type: TYPE_MESSAGE type_name: ".google.protobuf.Timestamp" }}
            field {{ name: "{own}" number: 3 label: LABEL_OPTIONAL type: TYPE_STRING }} }}"""
        for each, own in OWN_FIELD.items()
    }
    members = "".join(
        f"""field {{ name: "{each.lower()}" number: {number} label: LABEL_OPTIONAL type: TYPE_MESSAGE
            type_name: ".{space}.{each}" oneof_index: 0 }}"""
        for number, each in enumerate(messages, 1)
    )
    wrapper = f'message_type {{ name: "Event" oneof_decl {{ name: "event" }} {members} }}'
    if arrangement == "references":
        for each, body in messages.items():
            compiled(space, each, body, time)
        classes = compiled(space, "event", wrapper, [f"{space}/{each}.proto" for each in messages])
    else:
        classes = compiled(space, "all", "".join(messages.values()) + (wrapper if arrangement == "union" else ""), time)
    message = classes["Event"](**{name.lower(): fields}) if "Event" in classes else classes[name](**fields)
    return ProtobufSerializer(type(message), registry, conf), message


def key_of(kind, conf):
    if kind == "protobuf":
        field = 'field { name: "shop" number: 1 label: LABEL_OPTIONAL type: TYPE_INT32 }'
        key = compiled("keys", "key", f'message_type {{ name: "Key" {field} }}')["Key"]
        return ProtobufSerializer(key, registry, conf), key(shop=7)
    if kind == "json":
        return JSONSerializer('{"title": "Key", "type": "object"}', registry, conf=conf), {"shop": 7}
    record = {"type": "record", "name": "Key", "fields": [{"name": "shop", "type": "int"}]}
    return AvroSerializer(registry, json.dumps(record), conf=conf), {"shop": 7}


def delivered(error, _):
    if error:
        raise RuntimeError(error)


for kind, prepare in {"avro": avro, "json": json_schema, "protobuf": protobuf}.items():
    for arrangement, strategy in STRATEGIES.items():
        topic = f"{prefix}-{kind}-{arrangement}"
        space = f"{kind}_{arrangement.replace('-', '_')}"
        for index, (name, fields) in enumerate(EVENTS):
            framing = {"schema.id.serializer": sr.header_schema_id_serializer} if index == 2 else {}
            headers = []
            serialize, value = prepare(space, arrangement, name, fields, {"subject.name.strategy": strategy, **framing})
            value = serialize(value, SerializationContext(topic, MessageField.VALUE, headers))
            serialize, key = key_of(kind, {"subject.name.strategy": sr.topic_subject_name_strategy, **framing})
            key = serialize(key, SerializationContext(topic, MessageField.KEY, headers))
            producer.produce(topic, value, key, headers=headers, on_delivery=delivered)
producer.flush()
