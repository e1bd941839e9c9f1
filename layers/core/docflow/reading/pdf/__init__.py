"""The PDF reader. Start at `reader`."""
