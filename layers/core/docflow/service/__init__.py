"""What the Lambda does with an event. Start at `pipeline.py`."""
