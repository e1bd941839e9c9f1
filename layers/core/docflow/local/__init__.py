"""The deployed stack, imitated on loopback with moto."""
