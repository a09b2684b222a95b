"""What admins and researchers use: the console, the API and the report."""
