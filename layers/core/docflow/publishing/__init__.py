"""The events that docflow publishes, and the sending of them."""
