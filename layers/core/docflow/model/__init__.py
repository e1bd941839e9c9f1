"""The values that every stage shares. Nothing here does I/O."""
