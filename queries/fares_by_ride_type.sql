-- What does each kind of ride earn?
SELECT
  rideType,
  count(*) AS rides,
  round(sum(fareAmount), 2) AS totalFares,
  round(avg(fareAmount), 2) AS averageFare,
  round(avg(durationMins), 1) AS averageMins
FROM driver_ride_activity
WHERE eventType = 'COMPLETED'
GROUP BY rideType
ORDER BY totalFares DESC;
