"""Terminal, JSON and HTML output."""
