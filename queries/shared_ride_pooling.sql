-- How well do shared rides pool, by the number of seats taken?
SELECT
  sharedRideAttributes.passengerCount AS passengers,
  count(*) AS rides,
  round(avg(sharedRideAttributes.poolingScore), 2) AS averageScore
FROM driver_ride_activity
WHERE rideType = 'SHARED' AND eventType = 'COMPLETED'
GROUP BY passengers
ORDER BY passengers;
