"""What Word and PowerPoint files share: the package, charts, diagrams, equations, symbols."""
