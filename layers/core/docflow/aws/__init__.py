"""What the library and the publishers share: clients, and batch calls done whole."""
