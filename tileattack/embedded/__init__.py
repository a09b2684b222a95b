"""What `tileattack serve` uses in place of Redis and a process manager."""
