-- What did this driver do in the last hour?
-- @param driver STRING
-- @param minutes INT = 60
SELECT eventTime, eventType, rideType, rideId, cityId, fareAmount
FROM driver_ride_activity
WHERE driverId = $driver AND eventTime > now() - to_minutes($minutes)
ORDER BY eventTime;
