-- Where are rides called off most often?
-- @param hours INT = 24
SELECT
  cityId,
  count(*) AS endedRides,
  round(100 * avg((eventType = 'CANCELLED')::INT), 1) AS percentCancelled
FROM driver_ride_activity
WHERE eventType IN ('COMPLETED', 'CANCELLED') AND eventTime > now() - to_hours($hours)
GROUP BY cityId
ORDER BY percentCancelled DESC, cityId;
