"""Reading a task's items, and changing them."""
