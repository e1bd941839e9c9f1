"""Layout analysis: positioned text in, blocks in reading order out. It knows no PDF library."""
