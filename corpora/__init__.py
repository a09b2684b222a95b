"""What is stored: texts, tasks, items, players, judgements, runs and jobs."""
