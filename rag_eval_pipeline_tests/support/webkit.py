"""WebKitGTK through its WebDriver, on a screen of its own."""

import os
import subprocess
from contextlib import closing, contextmanager

import httpx

from testbed.servers import free_port, serving


class WebKit:
    def __init__(self, client, folder):
        self._client, self._host = client, folder / "host.html"
        self._session = "/session"
        self._session += "/" + self._post("", capabilities={})["sessionId"]

    def open(self, url, width):
        """In a frame, since the browser's window cannot be as narrow as a phone."""
        self._host.write_text(f'<iframe src="{url}" width="{width}" height="700"></iframe>')
        self._post("/url", url="about:blank")
        self._post("/url", url=self._host.as_uri())
        self._post("/frame", id=0)

    def evaluate(self, expression):
        return self._post("/execute/sync", script=f"return {expression}", args=[])

    def type(self, selector, text):
        [element] = self._post("/element", using="css selector", value=selector).values()
        self._post(f"/element/{element}/click")
        self._post(f"/element/{element}/value", text=text)

    def close(self):
        self._client.delete(self._session)

    def _post(self, path, **body):
        reply = self._client.post(self._session + path, json=body)
        assert reply.is_success, reply.text
        return reply.json()["value"]


@contextmanager
def webkit(folder, scheme):
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1400x900x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as screen:
        try:
            display, port = screen.stdout.readline().strip(), free_port()
            env = os.environ | {"DISPLAY": f":{display}", "GTK_THEME": f"Adwaita:{scheme}"}
            with (
                serving(["WebKitWebDriver", f"--port={port}"], port, env=env) as address,
                httpx.Client(base_url=address, timeout=60, trust_env=False) as client,
                closing(WebKit(client, folder)) as browser,
            ):
                yield browser
        finally:
            screen.terminate()
