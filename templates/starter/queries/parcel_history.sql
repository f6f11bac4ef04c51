-- What happened to a parcel?
-- @param parcel STRING
SELECT eventTime, step, depot, weightKg, delivery.signedBy, failure.reason
FROM parcel_activity
WHERE parcelId = $parcel
ORDER BY eventTime;
