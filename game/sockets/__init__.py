"""The websocket: its protocol, who may connect, and the threads on which it uses the database."""
