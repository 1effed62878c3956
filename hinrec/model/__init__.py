"""What every model shares: its verbs, its file, filters, splits and metrics."""
