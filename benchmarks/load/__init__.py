"""Many players on real websockets: what they wait, what the server spends, and whether anything is lost."""
