columns:
  dewp: {scaler: z-score, fill: median}
  humid: {scaler: min-max, min: 0, max: 100, fill: median}
  pressure: {scaler: z-score, fill: mean}
