"""Real servers and scripted players on loopback, for the load benchmark and for the tests."""
