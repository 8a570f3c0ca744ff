"""Consumers come and go under load."""

import json
import threading
import time
from collections import defaultdict
from itertools import pairwise

from harness import wait_equal, wait_until
from test_simulate import figures

PARTITIONS = 8
LONGEST_PAUSE_S = 10


class Progress(threading.Thread):
    """Notes when each partition's stored offset moves."""

    def __init__(self, pipeline):
        super().__init__(daemon=True)
        self.read = lambda: pipeline.redis.hgetall(f"{pipeline.name}:private:heads")
        self.moves = defaultdict(list)
        self.done = threading.Event()
        self.start()

    def run(self):
        offsets = {}
        while not self.done.wait(0.05):
            for partition, head in self.read().items():
                if offsets.get(partition) != head.split()[1]:
                    offsets[partition] = head.split()[1]
                    self.moves[partition].append(time.monotonic())

    def wait_for_all(self):
        now = time.monotonic()
        wait_until(lambda: sum(times[-1] > now for times in self.moves.values()) == PARTITIONS)

    def longest_pause(self):
        self.done.set()
        self.join()
        return max(b - a for t in self.moves.values() for a, b in pairwise(t))


def owned(consumer):
    return int(consumer.request("/metrics")[1].split("\ntillmark_partitions_owned ")[1].split()[0])


def test_from_one_consumer_to_four_to_two_and_a_rolling_restart(pipeline):
    pipeline.init(partitions=PARTITIONS)
    first, *_ = pipeline.start_all()
    load = {"live": True, "flat": True, "stores": 40, "sales": 500_000, "outage_every": "0s"}
    trade = pipeline.spawn("simulate", format="json", **load)
    wait_until(lambda: len(pipeline.json("query")["buckets"]) >= 40)
    progress = Progress(pipeline)

    def settle(consumers):
        share = PARTITIONS // len(consumers)
        wait_equal(lambda: [owned(each) for each in consumers], [share] * len(consumers))
        progress.wait_for_all()

    consumers = [first, *pipeline.start_all("consumer", "consumer", "consumer")]
    settle(consumers)
    for _ in range(2):
        assert consumers.pop(0).stop() == 0
    settle(consumers)
    for consumer in consumers:
        assert consumer.stop() == 0
        consumer.start()
        consumer.wait_ready()
        settle(consumers)

    pause = progress.longest_pause()
    print(f"the longest pause was {pause:.2f} s")
    assert pause < LONGEST_PAUSE_S
    assert trade.stop() == 0
    log = trade.log()
    truth = json.JSONDecoder().raw_decode(log[log.index("{") :])[0]
    wait_equal(lambda: figures(pipeline.json("query", from_="2020-01-01")), figures(truth))
