"""The kinds of detector that use PyTorch: each encodes tokens its own way, and scores every span."""
