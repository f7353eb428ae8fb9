"""Reports for the terminal, Markdown and HTML, made from the run folder alone."""
