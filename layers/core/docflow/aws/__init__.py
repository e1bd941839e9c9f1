"""Thin wrappers around boto3: clients, batch calls and a DynamoDB table."""
