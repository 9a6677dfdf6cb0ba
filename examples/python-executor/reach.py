"""Runs an Agent-Reach executor over HTTP, with nothing but the standard library."""

import http.client
import json
import logging
import threading
import time
import urllib.error
import urllib.parse
import urllib.request
import uuid

log = logging.getLogger("reach")


class LeaseEnded(BaseException):
    """The run was suspended, cancelled or given back. Not an Exception, so that handlers let it through."""


class ReachError(Exception):
    """The gateway refused a request, or the platform an ask."""

    def __init__(self, error):
        super().__init__(f"{error['code']}: {error['message']}")
        self.error = error


def post(url, key, body, patience):
    """Sends until it is answered: every request of the protocol is harmless twice."""
    headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
    request = urllib.request.Request(url, json.dumps(body, allow_nan=False).encode(), headers)
    failing_since = None
    while True:
        try:
            with urllib.request.urlopen(request, timeout=40) as response:
                if response.status == 200:
                    return json.load(response)
            failing_since = None  # 202: not answered yet
            continue
        except urllib.error.HTTPError as error:
            if error.code < 500 and error.code not in (408, 429):
                problem = json.load(error)
                if error.code == 410:
                    raise LeaseEnded(problem["reason"]["code"]) from None
                raise ReachError({"code": problem["code"], "message": problem["detail"], "retryable": False}) from None
        except (OSError, http.client.HTTPException):
            pass
        failing_since = failing_since or time.monotonic()
        if time.monotonic() - failing_since > patience:
            raise LeaseEnded("LEASE_LOST")
        time.sleep(0.25)


class Run:
    """One task. Use it from one thread."""

    def __init__(self, leases, key, task):
        self.attempt, self.previous = task["attempt"], task["previous"]
        self.ended = threading.Event()  # set once the lease is over, so that long work can stop
        self._url, self._key, self._lease_ms = f"{leases}/{task['lease']}", key, task["leaseMs"]
        self._seq, self._scope = 0, None

    def ask(self, op, **fields):
        """Any of the protocol's asks, such as ask("sleep", ms=60000)."""
        return self._answer(op, fields).get("value")

    def call_tool(self, tool_id, args, key=None):
        """Returns {"success": ..., "data" or "error": ...}."""
        return self.ask("call", toolId=tool_id, args=args, key=key)

    def step(self, name, work):
        """Calls work() and stores its result, which retries and resumes then get instead."""
        answer = self._answer("step", {"name": name})
        if "run" not in answer:
            return answer.get("value")
        outer, self._scope = self._scope, answer["run"]
        try:
            value = work()
        except Exception as error:
            self.ask("step-failed", key=answer["run"], message=repr(error))
            raise
        finally:
            self._scope = outer
        self.ask("step-done", key=answer["run"], value=value)
        return value

    def execute(self, handle, event):
        threading.Thread(target=self._keep_alive, daemon=True).start()
        try:
            try:
                self._post("report", handle(event, self))
            except Exception as error:
                log.exception("The executor failed")
                cause = error.error if isinstance(error, ReachError) else repr(error)
                self._post("report", {"success": False, "error": cause})
        except LeaseEnded as ended:
            log.info("The run of %s ended here: %s", event["eventId"], ended)
        finally:
            self.ended.set()

    def _answer(self, op, fields):
        self._seq += 1
        answer = self._post("ask", {"seq": self._seq, "op": op, "scope": self._scope, **fields})
        if "error" in answer:
            raise ReachError(answer["error"])
        return answer

    def _keep_alive(self):
        """The gateway holds each heartbeat for a third of the lease, or until the run is taken away."""
        try:
            while not self.ended.is_set():
                self._post("heartbeat", {"waitMs": self._lease_ms})
        except (LeaseEnded, ReachError):
            self.ended.set()

    def _post(self, action, body):
        return post(f"{self._url}/{action}", self._key, body, self._lease_ms / 1000)


def serve(url, key, agent, handle, tools=()):
    """Runs the agent's tasks for ever, one at a time. For more at once, call it from more threads or processes."""
    leases = f"{url.rstrip('/')}/v1/agents/{urllib.parse.quote(agent, safe='')}/leases"
    while True:
        request = {"requestId": str(uuid.uuid4()), "tools": list(tools)}
        for task in post(leases, key, request, float("inf"))["tasks"]:
            Run(leases, key, task).execute(handle, task["event"])
