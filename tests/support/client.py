"""A scripted player on a real websocket."""

import json
import urllib.request
import uuid
from http.cookiejar import CookieJar

from websockets.sync.client import connect


class Client:
    def __init__(self, site, slug, cookie=None):
        self.url, self.slug, self.heard, self.view = site.url, slug, [], None
        self.cookie = cookie or self._new_guest()
        self.connect()

    def _new_guest(self):
        jar = CookieJar()
        opener = urllib.request.build_opener(
            urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor(jar)
        )
        opener.open(f"{self.url}/play/{self.slug}/").close()
        return "; ".join(f"{cookie.name}={cookie.value}" for cookie in jar)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.socket.close()

    def connect(self, origin=None):
        address = f"{self.url.replace('http', 'ws')}/ws/play/{self.slug}/"
        headers = {"Cookie": self.cookie}
        self.socket = connect(
            address, origin=origin or self.url, additional_headers=headers, proxy=None
        ).__enter__()

    def send(self, **message):
        self.socket.send(json.dumps(message))

    def until(self, wanted, seconds=30):
        while True:
            message = json.loads(self.socket.recv(seconds))
            self.heard.append(message)
            if message["type"] == "round":
                self.view = message
            if wanted(message):
                return message

    def play(self):
        self.send(type="play")
        return self.dealt()

    def dealt(self):
        return self.until(lambda message: message["type"] == "exhausted" or message.get("phase") == "playing")

    def move(self, action, *span, id=None):
        id = id or uuid.uuid4().hex
        self.send(type=action, id=id, round=self.view["id"], span=[*span, ""][:3])
        return self.until(lambda message: id in (message.get("ack"), message.get("id")))

    def finish(self, *spans):
        for span in spans:
            self.move("mark", *span)
        return self.move("done")


def paired(first, second):
    """Seat two connected players together. Each has seen that the other is online."""
    first.send(type="play")
    first.until(lambda message: message["type"] == "searching")
    second.play()
    first.dealt()
