"""The console's pages that all kinds of task share, and the tools for a kind's own pages."""
