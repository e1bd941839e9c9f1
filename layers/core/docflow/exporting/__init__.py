"""Hand decoded text to other tools: `sources` finds documents, and the other modules write them."""
