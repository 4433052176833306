"""The dashboard: one static page, and the JSON that it asks for."""
