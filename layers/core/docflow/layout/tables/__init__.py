"""Table detection and structure recognition, from a page's rules, shading and text alignment.

`finder.find_tables` works in these steps. Their thresholds are in `params`.

1. `rules` collects the page's horizontal and vertical rules, and the edges of its shaded areas.
2. Candidate regions are proposed, from the strongest evidence to the weakest. `ruled` finds
   lattices of crossing rules, then stacks of horizontal rules. `unruled` finds aligned text.
3. `phrases` cuts a candidate's text into lines of phrases, at rules and wide gaps.
4. `bounds` trims captions, notes and prose from the candidate, and adds adjacent rows that fit.
5. `columns` finds the column separators, `rows` groups the lines into header and body rows, and
   `cells` builds the grid with its row and column spans.
6. `validation` rejects what only resembles a table, such as a chart, a list or a contents page.

An accepted table takes its runs out of the `run_index`, so no text is in two tables.

A rule is a drawn line, and a band is the space between two horizontal rules. After step 2, only a
lattice counts as ruled. A stack lacks a full grid, so it is read as an unruled table.
"""
