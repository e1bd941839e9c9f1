"""What Word, PowerPoint and Excel files share: the package, charts, equations, number formats."""
