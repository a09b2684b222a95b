"""What admins and researchers use: the console and its downloads."""
