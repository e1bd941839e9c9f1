"""The services that run models: a question gets a reply, and texts get vectors."""
