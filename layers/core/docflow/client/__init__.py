"""`docflow.Client`, through which Python programs and the commands use a stack's library."""
