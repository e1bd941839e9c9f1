name: locks
description: A lock on a canal.
fields:
  - {name: lock, description: The lock's name, required: true, indexed: true}
  - {name: keeper, description: Who keeps it, indexed: true}
  - {name: built, type: integer, description: The year in which it was built}
  - {name: toll, type: float}
