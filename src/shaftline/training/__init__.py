"""Methods, splits, metrics and export."""
