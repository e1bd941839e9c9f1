"""Write elements as text."""
