"""Database tools that know nothing of tasks: plain SQL, large reads and writes, and site-wide locks."""
