"""The stores that queries read: a table of facts and rows, and an index of vectors."""
