"""The indexer's Lambda function, which fills the stores and searches them."""
