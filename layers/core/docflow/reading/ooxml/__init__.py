"""What the Office readers share: packages, DrawingML, charts, equations and number formats."""
