-- The latest state of each ride. It needs no parameter, so other queries can read it as a view.
SELECT rideId, driverId, cityId, rideType, eventType AS state, eventTime AS changedAt, fareAmount
FROM driver_ride_activity
QUALIFY row_number() OVER (PARTITION BY rideId ORDER BY eventTime DESC, _offset DESC) = 1;
