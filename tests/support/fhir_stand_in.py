"""A small FHIR server on loopback, with made-up patients, that notes every request."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

PAGE = 2


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        self.server.requests.append((self.command, self.path))
        url = urlsplit(self.path)
        status, body, headers = self.server.routes.get(url.path) or self.search(url)
        data = json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(data), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer

    def search(self, url):
        """As HAPI does, it gives the later pages at the base URL itself."""
        terms = dict(parse_qsl(url.query))
        resource = url.path.removeprefix("/fhir").strip("/") or terms.get("_getpages")
        if resource == "Patient":
            born = self.server.born.get(terms.get("identifier"))
            found = [{"id": terms["identifier"], "birthDate": born}] if born else []
        elif resource == "Observation":
            labs = self.server.labs.get((terms.get("patient"), terms.get("code")), [])
            found = [{"effectiveDateTime": t, "valueQuantity": {"value": v}} for t, v in labs]
        else:
            return 404, {"resourceType": "OperationOutcome", "text": "unknown resource"}, {}
        start, bundle = int(terms.get("start", 0)), {"resourceType": "Bundle"}
        if page := found[start : start + PAGE]:
            bundle["entry"] = [{"resource": {"resourceType": resource, **each}} for each in page]
        if start + PAGE < len(found):
            query = urlencode(terms | {"_getpages": resource, "start": start + PAGE})
            bundle["link"] = [{"relation": "next", "url": f"{self.server.pages_at}?{query}"}]
        return 200, bundle, {}

    def log_message(self, *arguments):
        pass


class FhirStandIn(ThreadingHTTPServer):
    """`born` is by MRN, `labs` by MRN and code, and `routes` fixes the answer at a path."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.born, self.labs, self.routes, self.requests = {}, {}, {}, []
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.url = self.pages_at = f"{self.origin}/fhir"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def stop(self):
        self.shutdown()
        self.server_close()
