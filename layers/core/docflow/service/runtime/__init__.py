"""What every Lambda function shares: invocations, SQS batches, logs, metrics and settings."""
