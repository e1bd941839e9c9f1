"""Pure functions on text that readers and layout share."""
