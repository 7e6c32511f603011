"""An embeddings endpoint on loopback, whose vectors count a few words."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TOPICS = (("refund", "money"), ("parcel", "delivery"), ("weather",))


def vectors(body):
    rows = [[sum(map(text.count, topic)) for topic in TOPICS] for text in body["input"]]
    data = [{"index": index, "embedding": row} for index, row in enumerate(rows)]
    return 200, {"data": data[::-1], "usage": {"prompt_tokens": 1000}}


@contextmanager
def endpoint(answer=vectors):
    """Yields the check options that reach it, and the requests that it gets."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            requests.append((self.path, self.headers["Authorization"], body))
            status, content = answer(body)
            self.send_response(status)
            self.send_header("Retry-After", "0")
            self.end_headers()
            self.wfile.write(json.dumps(content).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/v1"
        try:
            yield {"model": "openai:tiny", "base_url": url, "api_key": "key-123456"}, requests
        finally:
            server.shutdown()
