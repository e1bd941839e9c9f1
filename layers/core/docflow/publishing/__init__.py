"""Build docflow's public events, and send them to SQS and EventBridge."""
