"""The console's pages for a span task."""
