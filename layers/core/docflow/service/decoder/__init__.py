"""The decoder's Lambda function. `pipeline.py` has the path of one upload."""
