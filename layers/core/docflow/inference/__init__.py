"""Clients of the services that run language models and embedding models."""
