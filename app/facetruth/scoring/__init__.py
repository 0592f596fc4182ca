"""Arrays in; totals and per-frame events out."""
