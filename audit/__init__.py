"""What the labels say: weights, measures, intervals, reports and exports."""
