import {
  BIGINT,
  DOUBLE,
  ENUM,
  INTEGER,
  STRUCT,
  structValue,
  TIMESTAMPTZ,
  timestampTZValue,
  VARCHAR,
} from '@duckdb/node-api';
import { rideSchemas } from '../../scripts/ride-avro.js';

// Strings are the dearest values to hand to DuckDB, so enums stand in where they can and constants come from SQL.
export const COLUMNS = {
  eventTime: TIMESTAMPTZ,
  driverId: VARCHAR,
  rideId: VARCHAR,
  cityId: VARCHAR,
  eventType: ENUM(['ACCEPTED', 'STARTED', 'COMPLETED', 'CANCELLED']),
  rideType: ENUM(['STANDARD', 'SHARED', 'SCHEDULED']),
  fareAmount: DOUBLE,
  durationMins: INTEGER,
  standardRideAttributes: STRUCT({ vehicleClass: VARCHAR, surgeMultiplier: DOUBLE }),
  sharedRideAttributes: STRUCT({ passengerCount: INTEGER, poolingScore: DOUBLE }),
  scheduledRideAttributes: STRUCT({ scheduledTime: TIMESTAMPTZ, advanceBookingMinutes: INTEGER }),
  _type: ENUM(rideSchemas().map(({ name }) => name)),
  _sourcePartition: INTEGER,
  _offset: BIGINT,
  _timestamp: TIMESTAMPTZ,
};

const instant = (milliseconds) => timestampTZValue(BigInt(milliseconds * 1000));

/** A function from a decoded event of this type to its row. */
export function adapterFor(typeName) {
  const [, eventType, rideType] = /^DRIVERRIDE(.+)(STANDARD|SHARED|SCHEDULED)EVENT$/.exec(
    typeName.toUpperCase(),
  );
  return (event, partition, message) => [
    instant(event.timestamp),
    event.driverId,
    event.rideId,
    event.cityId,
    eventType,
    rideType,
    event.fareAmount ?? null,
    event.durationMins ?? null,
    // A struct takes its members from the event by name.
    rideType === 'STANDARD' ? structValue(event) : null,
    rideType === 'SHARED' ? structValue(event) : null,
    rideType === 'SCHEDULED'
      ? structValue({
          scheduledTime: instant(event.scheduledTime),
          advanceBookingMinutes: event.advanceBookingMinutes,
        })
      : null,
    typeName,
    partition,
    BigInt(message.offset),
    instant(message.timestamp),
  ];
}
