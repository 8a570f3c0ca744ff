"""Uploads in the published MessagePack format, and their naive sum."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

import msgpack
from harness import Pipeline

METHODS = ("other", "cash", "credit", "prepaid", "online")
FIGURES = ("sales_count", "sales_minor", "refund_count", "refund_minor", "net_minor")
FIELDS = (*FIGURES, *(f"{method}_minor" for method in METHODS))
SALE, REFUND = 0, 1
Buckets = dict[str, dict[str, int]]


def now_ms() -> int:
    return int(time.time() * 1000)


@dataclass(frozen=True)
class Sale:
    store: str
    terminal: str
    seq: int
    at_ms: int
    amount: int
    kind: int = SALE
    method: int = 1
    order: str = ""
    version: int = 1

    @property
    def key(self) -> str:
        return f"{self.store}/{self.terminal}"

    @property
    def record(self) -> list[Any]:
        return [self.seq, self.at_ms, self.amount, self.kind, self.method, self.order, self.version]


def pack(*sales: Sale) -> bytes:
    records = [sale.record for sale in sales]
    return bytes(msgpack.packb([1, 0, sales[0].store, sales[0].terminal, None, records]))


def send(pipeline: Pipeline, *sales: Sale) -> None:
    pipeline.produce(pack(*sales), sales[0].key)


def naive_sum(sales: Iterable[Sale], calendars: dict[str, tuple[str, int]]) -> Buckets:
    """Every bucket by key. `calendars` has the zone and day-start hour of stores not in UTC."""
    sums: dict[str, Counter[str]] = defaultdict(Counter)
    for sale in sales:
        zone, day_start = calendars.get(sale.store, ("UTC", 0))
        utc = datetime.fromtimestamp(sale.at_ms // 1000, UTC)
        local = utc.astimezone(ZoneInfo(zone)).replace(tzinfo=None)
        day = f"day:{local - timedelta(hours=day_start):%F}"
        hour = f"hour:{utc - timedelta(minutes=local.minute):%FT%RZ}"
        minute = f"minute:{utc:%FT%RZ}"
        keys = [f"{period}:store:{sale.store}" for period in (day, hour, minute)]
        keys += [f"{period}:chain" for period in (day, f"hour:{utc:%FT%H}:00Z", minute)]
        net = -sale.amount if sale.kind == REFUND else sale.amount
        kind = "refund" if sale.kind == REFUND else "sales"
        for key in keys:
            sums[key].update({f"{kind}_count": 1, f"{kind}_minor": sale.amount})
            sums[key].update({"net_minor": net, f"{METHODS[sale.method]}_minor": net})
    return {key: {field: sum_[field] for field in FIELDS} for key, sum_ in sums.items()}


def published(pipeline: Pipeline) -> Buckets:
    keys = list(pipeline.redis.scan_iter(f"{pipeline.name}:[mhd]*:2*", count=10000))
    reads = pipeline.redis.pipeline(transaction=False)
    for key in keys:
        reads.hmget(key, FIELDS)
    return {
        key.removeprefix(f"{pipeline.name}:"): dict(zip(FIELDS, map(int, values), strict=True))
        for key, values in zip(keys, reads.execute(), strict=True)
    }
