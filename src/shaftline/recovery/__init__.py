"""Current references that keep a faulty drive running."""
