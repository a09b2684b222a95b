"""The console's pages for a shell-noun task."""
