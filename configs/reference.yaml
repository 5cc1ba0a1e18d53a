# Every key of a spec. Only `columns` is required. docs/spec.md explains each.
name: features
columns:
  age: order-magnitude
  balance: {scaler: order-magnitude, divisor: 10000}
  income: {scaler: z-score, log1p: true, fill: median, missing: [-999]}
  humidity: {scaler: min-max, clip: true, nullable: true, checks: {ge: 0, le: 100}}
  tilt: {scaler: min-max, range: [-1, 1], max_out_of_range: 0.01}
  year: {scaler: z-score, mean: 2020, std: 10, drift: false}
  "pixel_*": {scaler: min-max, min: 0, max: 255}
  spend: robust
  change: {scaler: max-abs, rules: {stuck: ignore}}
  is_member: none
  city: {scaler: category, checks: {str_length: [2, 40]}}
dtype: float32
batches: {time: placed_at, every: day}
rules: {null-rate: fail}
drift: {false_alarm_rate: 0.01}
input: {separator: ";", decimal: ",", thousands: ".", encoding: cp1252, na_values: ["?"]}
