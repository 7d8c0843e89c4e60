"""Numbers in, numbers out: bounds, sample sizes, calibration, intervals and ROC."""
