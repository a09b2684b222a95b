"""A scripted OpenAI-compatible server on the loopback interface."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "sk-not-to-be-shown"


def capitalised_words(text):
    return json.dumps([{"text": word, "label": "PER"} for word in text.split() if word.istitle()])


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        text = json.loads(request["messages"][-1]["content"].removeprefix("Sentence: "))
        key = self.headers["Authorization"].removeprefix("Bearer ")
        self.server.requests.append(request | {"key": key})
        answer = self.server.script(text)
        if isinstance(answer, int):
            status, body = answer, {"error": {"message": f"Not with the key {key}"}}
        else:
            self.server.answered.append(text)
            status, body = 200, {"choices": [{"message": {"content": answer}}]}
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(json.dumps(answer if isinstance(answer, dict) else body).encode())

    def log_message(self, *arguments):
        pass


@contextmanager
def scripted_server():
    """Its `script` is given each sentence, and returns an answer, a whole body, or an error status."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.answered, server.script = [], [], capitalised_words
        server.environment = {
            "TILEATTACK_LLM_URL": f"http://127.0.0.1:{server.server_port}/v1",
            "TILEATTACK_LLM_MODEL": "parrot",
            "TILEATTACK_LLM_KEY": KEY,
        }
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
