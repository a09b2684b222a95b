"""Code shared by the PyTorch kinds of detector. Each encodes tokens its own way, and scores every span."""
