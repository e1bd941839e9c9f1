"""The library: a bucket of children and a table of records."""
