"""Who reads what: samples, routing, assignments, verdicts and rulings."""
