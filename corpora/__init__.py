"""The core that every kind of task shares: the stored data, and the code that keeps it consistent."""
