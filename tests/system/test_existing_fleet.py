"""Tills and producers that know nothing of Tillmark, joined by settings alone."""

import http.client
import json
import random
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from harness import wait_equal, wait_until

ZONE = "Asia/Shanghai"
FIGURES = ("sales_count", "refund_count", "net_minor")


def local_time(minutes_ago):
    return f"{datetime.now(UTC).astimezone(ZoneInfo(ZONE)) - timedelta(minutes=minutes_ago):%F %T}"


def report(seq, cents):
    return {
        "terminal_id": "T7",
        "terminal_time": local_time(100 - seq),
        "seq": seq,
        "amount": cents / 100,
    }


def ledger_row(seq, cents, order=None, version=1):
    return {
        "seq": seq,
        "order_no": f"A{order or seq}",
        "idem_key": f"SH-01-T7-{seq}",
        "order_type": 2 if cents < 0 else 1,
        "pay_method": 1 + seq % 3,
        "amount": abs(cents),
        "created_at": local_time(100 - seq),
        "payload": json.dumps({"version": version}),
    }


def trade(shape):
    """Forty rows, of which the 13th is bad, and what the till itself makes them add up to."""
    chance = random.Random(4)
    amounts = {seq: chance.randint(-500, 9000) for seq in range(1, 41)}
    rows = {seq: shape(seq, cents) for seq, cents in amounts.items()}
    rows[13]["amount"] = "twelve"
    del amounts[13]
    if shape is ledger_row:
        amounts[2] = 777
        rows[41] = ledger_row(41, 777, order=2, version=2)
    refunds = sum(cents < 0 for cents in amounts.values())
    return rows, [len(amounts) - refunds, refunds, sum(amounts.values())]


def totals(pipeline):
    days = [
        pipeline.redis.hgetall(key)
        for key in pipeline.redis.scan_iter(f"{pipeline.name}:day:*:store:SH-01", count=10000)
    ]
    return [sum(int(day[figure]) for day in days) for figure in FIGURES]


def set_up(pipeline, **options):
    stores = pipeline.write(
        "stores.csv", f"store_id,timezone,day_start,terminals\nSH-01,{ZONE},00:00,T7\n"
    )
    pipeline.init(partitions=3, stores=stores, column="version=payload.version", **options)


class PlainTill:
    """Asks for the ack, pushes each later row, stops on `retryable`, and else marks it dead."""

    def __init__(self, address):
        self.address = address
        self.rows = {}
        self.dead = set()

    def call(self, path, body=None):
        connection = http.client.HTTPConnection(self.address, timeout=30)
        try:
            headers = {"Content-Type": "application/json"}
            connection.request("POST" if body else "GET", path, body and json.dumps(body), headers)
            return json.load(connection.getresponse())
        except (OSError, http.client.HTTPException):
            return {"retryable": True}
        finally:
            connection.close()

    def sync(self):
        """Whether it got through all of its rows."""
        ack = self.call("/v1/ack?terminal_id=T7")
        if "last_ack" not in ack:
            return False
        for seq in sorted(set(self.rows) - self.dead):
            reply = (
                self.call("/v1/uploads", self.rows[seq]) if seq > ack["last_ack"] else {"ok": True}
            )
            if not reply.get("ok"):
                if reply["retryable"]:
                    return False
                self.dead.add(seq)
        return True


@pytest.mark.parametrize(("shape", "unit"), [(report, "major"), (ledger_row, "minor")])
def test_a_plain_client_ends_exact_through_an_outage(pipeline, make_proxy, shape, unit):
    set_up(pipeline)
    *_, gateway = pipeline.start_all("consumer", "aggregator", "corrector", "gateway")
    network = make_proxy(gateway.port)
    till = PlainTill(network.address)
    rows, expected = trade(shape)

    till.rows = {seq: rows[seq] for seq in range(1, 11)}
    assert not till.sync(), "an amount of no known unit must wait"
    assert not till.dead
    pipeline.init(amount_unit=unit)
    wait_until(till.sync)

    till.rows = rows
    network.lose_reply(to=b"POST")
    assert not till.sync()
    gateway.kill()
    assert not till.sync()
    gateway.start()
    wait_until(till.sync)

    wait_equal(lambda: totals(pipeline), expected)
    wait_equal(lambda: till.call("/v1/ack?terminal_id=T7").get("last_ack"), len(rows))
    assert till.dead == {13}


def test_json_from_kafkas_console_producer(pipeline, services):
    set_up(pipeline, amount_unit="minor", partition_key="terminal")
    pipeline.start_all()
    rows, expected = trade(ledger_row)
    lines = [f"T7\t{json.dumps(row)}\n" for row in rows.values()] * 2
    random.Random(5).shuffle(lines)
    options = ("--topic", pipeline.uploads_topic, "--property", "parse.key=true")
    services.tool("console-producer", *options, stdin="".join(lines))
    wait_equal(lambda: totals(pipeline), expected)


def test_a_till_joins_in_mid_life_loses_a_row_and_is_reinstalled(pipeline):
    set_up(pipeline, amount_unit="major")
    *_, gateway = pipeline.start_all("consumer", "aggregator", "corrector", "gateway")
    till = PlainTill(f"127.0.0.1:{gateway.port}")

    def ack():
        reply = till.call("/v1/ack?terminal_id=T7")
        return reply.get("last_ack"), reply.get("holes")

    def send(*rows):
        for row in rows:
            wait_until(lambda row=row: till.call("/v1/uploads", row).get("ok"))

    send(report(1, 100), report(51, 200), report(52, 400), report(55, 800))
    wait_equal(ack, (1, [[2, 50], [53, 54]]))
    pipeline.run("ledger", "start", terminal="T7", from_seq=51)
    wait_equal(ack, (52, [[53, 54]]))
    pipeline.run("ledger", "write-off", terminal="T7", from_seq=53, to_seq=54, why="disk lost")
    wait_equal(ack, (55, []))

    pipeline.run("ledger", "restart", terminal="T7", why="new disk")
    wait_equal(ack, (0, []))
    send(report(1, 1600))
    wait_equal(ack, (1, []))
    wait_equal(lambda: totals(pipeline), [5, 0, 3100])
