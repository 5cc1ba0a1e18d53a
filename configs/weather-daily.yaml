# examples/data/weather.csv, as it would arrive: one day at a time.
batches: {time: time_hour, every: day}
columns:
  origin: category
  temp: {scaler: z-score, fill: median}
  dewp: {scaler: z-score, fill: median}
  humid: {scaler: min-max, min: 0, max: 100, fill: median, checks: {ge: 0, le: 100}}
  wind_speed: {scaler: robust, fill: median, checks: {ge: 0}}
  precip: {scaler: max-abs, log1p: true}
  pressure: {scaler: z-score, fill: mean}
  visib: {scaler: order-magnitude, divisor: 10}
