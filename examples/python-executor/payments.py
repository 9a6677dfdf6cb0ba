"""A stand-in for a payment service, on port 9090. It prints each refund that it is sent."""

from http.server import BaseHTTPRequestHandler, HTTPServer


class Payments(BaseHTTPRequestHandler):
    def do_POST(self):
        print("Refund:", self.rfile.read(int(self.headers["Content-Length"])).decode(), flush=True)
        self.send_response(204)
        self.end_headers()


HTTPServer(("127.0.0.1", 9090), Payments).serve_forever()
