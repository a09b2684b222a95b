"""A load test with many players on real websockets: latency, server cost, and whether any move is lost."""
