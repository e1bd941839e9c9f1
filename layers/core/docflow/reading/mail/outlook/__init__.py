"""Parse Outlook's items. `msg` and `tnef` load their MAPI properties, and `items` reads those."""
