"""What admins and researchers use, for every kind of task: the console, the REST API and paid studies."""
