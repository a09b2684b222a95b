"""A span task's items, exports and reports."""
