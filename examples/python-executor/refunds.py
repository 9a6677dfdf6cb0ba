"""The "refunds" agent: it waits out a cooling-off period, then refunds an order once."""

import os

import reach


def handle(event, run):
    order = event["payload"]
    reference = run.step("reference", lambda: os.urandom(4).hex())
    # The run is suspended here, and handle() is called again from the top when the time is up.
    run.ask("sleep", ms=order.get("coolingOffMs", 0))
    run.ask("stream", chunk={"stage": "refunding"})
    refund = run.call_tool("payments.refund", {"orderId": order["orderId"], "reference": reference})
    if not refund["success"]:
        return {"success": False, "error": refund["error"]}
    return {"success": True, "output": {"orderId": order["orderId"], "reference": reference}}


if __name__ == "__main__":
    url = os.environ.get("REACH_URL", "http://127.0.0.1:8080")
    reach.serve(url, os.environ["REACH_API_KEY"], "refunds", handle, tools=["payments.refund"])
