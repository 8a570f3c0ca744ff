"""Tills that cannot see each other sell the same stock, and the store's topic decides."""

import pytest
from api import Api
from harness import wait_equal, wait_until
from tills import Till


class Shop:
    def __init__(self, pipeline):
        self.pipeline = pipeline
        pipeline.init(partitions=3)
        roles = pipeline.start_all("gateway", "consumer", "aggregator", "corrector")
        self.gateway, self.consumer, _, self.corrector = roles
        self.api = Api(self.gateway)
        self.seq = 0

    def load(self, *levels, **options):
        return self.pipeline.run("stock", "load", *levels, store="S1", **options)

    def levels(self):
        rows = self.pipeline.json("stock", "list", store="S1")["stock"]
        return {row["sku"]: row["level"] for row in rows}

    def lost(self):
        return [row["order_no"] for row in self.pipeline.json("stock", "lost", store="S1")["lost"]]

    def send(self, order_no, items, **more):
        """Sends a record of T9, and returns the stock once it is decided."""
        self.seq += 1
        listed = [{"sku": sku, "quantity": quantity} for sku, quantity in items.items()]
        record = {"seq": self.seq, "order_no": order_no, "amount_minor": 100, "items": listed}
        ids = {"store_id": "S1", "terminal_id": "T9"}
        assert self.api.upload(ids | record | more).body["ok"]
        wait_equal(lambda: self.api.get("/v1/stock", **ids).body["through_seq"], self.seq)
        return self.api.get("/v1/stock", **ids).body


@pytest.fixture
def shop(pipeline):
    return Shop(pipeline)


def test_exactly_one_till_keeps_the_last_unit_across_a_crash_and_a_restore(pipeline, private_redis):
    pipeline.use_redis(private_redis.url)
    shop = Shop(pipeline)
    shop.load("TEA=1", "CUP=5")
    before = private_redis.snapshot()
    tills = {name: Till(pipeline, shop.gateway.url, "S1", name) for name in ("T1", "T2")}
    for name, till in tills.items():
        till.run("sync")
        till.run("sell", "--item", "TEA=1", "--item", "CUP=1", amount="4.00", order=name)
    for till in tills.values():
        till.run("sync")
    for role in (shop.consumer, shop.corrector):
        role.kill()
        role.start()
    wait_equal(lambda: len(shop.lost()), 1)
    [loser] = shop.lost()
    assert shop.levels() == {"CUP": 4, "TEA": 0}

    private_redis.restore(before)  # the consumer now writes both reservations again
    wait_equal(lambda: pipeline.json("status", expect=(0, 3))["outcomes"]["on_time"], 3)
    assert shop.send("A1", {"CUP": 1})["levels"] == {"CUP": 3, "TEA": 0}
    assert shop.lost() == [loser]
    for name, till in tills.items():
        till.run("sync")
        lost = [row["order_no"] for row in till.json("stock", "lost")["lost"]]
        assert lost == ([name] if name == loser else [])
    wait_equal(lambda: sum(row["net_minor"] for row in pipeline.json("query")["buckets"]), 900)


def test_refunds_and_voids_return_only_what_was_granted(shop):
    void = {"type": "void", "version": 2, "amount_minor": 0}
    shop.send("", {"TEA": 5}, type="stock")
    assert shop.send("A1", {"TEA": 3, "UNTRACKED": 9})["levels"] == {"TEA": 2}
    assert shop.send("A2", {"TEA": 3})["lost"] == [3]
    assert shop.send("R2", {"TEA": 3}, type="refund", refund_of="A2")["levels"] == {"TEA": 2}
    assert shop.send("R1", {"TEA": 1}, type="refund", refund_of="A1")["levels"] == {"TEA": 3}
    assert shop.send("R1", {}, **void)["levels"] == {"TEA": 2}
    assert shop.send("A1", {}, **void)["levels"] == {"TEA": 5}
    stock = shop.send("A2", {}, **void)
    assert stock["levels"] == {"TEA": 5}
    again = shop.api.get("/v1/stock", store_id="S1", terminal_id="T9", tag=stock["tag"])
    assert "levels" not in again.body


def test_a_file_sets_levels_deliveries_add_and_a_bad_file_loads_nothing(shop, pipeline):
    shop.load(pipeline.write("a.csv", "\ufeffSKU;Quantity\r\nTEA;7\r\nCUP;0\r\n"))
    for _ in range(2):
        shop.load("--add", "TEA=2")
    bad = pipeline.write("b.csv", "sku,quantity\nTEA,1\nCUP,many\n")
    assert "b.csv:3: quantity" in shop.load(bad, expect=2).stderr
    assert shop.levels() == {"CUP": 0, "TEA": 11}


def test_status_shows_the_moves_that_no_corrector_has_decided(shop, pipeline):
    shop.load("TEA=5")
    shop.corrector.kill()
    sale = {"seq": 1, "amount_minor": 100, "items": [{"sku": "TEA", "quantity": 1}]}
    assert shop.api.upload({"store_id": "S1", "terminal_id": "T1"} | sale).body["ok"]

    wait_equal(lambda: pipeline.json("status")["stock_waiting"], 1)
    assert sum(row["stock_waiting"] for row in pipeline.json("status")["partitions"]) == 1
    wait_until(lambda: "Stock levels will change: 1 message" in pipeline.run("status").stdout)

    shop.corrector.start()
    wait_equal(lambda: pipeline.json("status")["stock_waiting"], 0)
    assert shop.levels() == {"TEA": 4}
