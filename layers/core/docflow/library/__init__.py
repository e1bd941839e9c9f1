"""The library: the bucket that holds decoded documents, and the table of their records."""
