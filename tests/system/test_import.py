"""Files, through `import` on Apache Kafka and through `run`."""

import csv
import os
import re

import pytest
from harness import ROOT, wait_equal, wait_until

DAY = "day:2026-05-20:chain"


def figures(pipeline):
    bucket = pipeline.bucket(DAY)
    return int(bucket.get("sales_count", 0)), int(bucket.get("net_minor", 0))


def test_an_import_killed_half_way_and_run_again_ends_exact(pipeline):
    pipeline.init(partitions=3)
    pipeline.start_all()
    # No seq, and each row has its twins: only their numbers among equals tell them apart.
    half = "".join(f"S{row % 9},2026-05-20 10:{row % 60:02},{row % 7}.50\n" for row in range(5000))
    net = 2 * sum(row % 7 * 100 + 50 for row in range(5000))
    bad = "S1,never,1\n" * 3000
    sales = pipeline.write("sales.csv", f"store_id,biz_time,amount\n{half}{bad}{half}")

    # The bad rows fill a pipe that nobody reads, which holds the import between the two halves.
    pipe = pipeline.directory / "rejects"
    os.mkfifo(pipe)
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    try:
        first = pipeline.spawn("import", sales, rejects=pipe)
        wait_until(lambda: figures(pipeline)[0] > 0)
        assert first.alive
        first.kill()
    finally:
        os.close(reader)
    assert figures(pipeline)[0] <= 5000

    pipeline.run("import", sales, expect=3)
    wait_equal(lambda: figures(pipeline), (10000, net))


def test_rejects_are_listed_and_the_mended_file_adds_only_them(pipeline):
    pipeline.init(partitions=1)
    pipeline.start_all()
    rows = [f"{seq},2026-05-20 10:00,{'oops' if seq % 2 else '1.00'}\n" for seq in range(1, 101)]
    text = "seq,biz_time,amount\n" + "".join(rows)
    sales = pipeline.write("sales.csv", text)

    pipeline.run("import", sales, rejects=sales, expect=2)
    assert sales.read_text() == text
    said = pipeline.run("import", sales, rejects="bad.csv", expect=3).stderr
    assert "sales.csv:2" in said
    assert len(said.splitlines()) < 12
    listed = csv.DictReader((pipeline.directory / "bad.csv").read_text().splitlines())
    assert [int(row["line"]) for row in listed] == list(range(2, 102, 2))

    pipeline.run("import", "-", stdin=text.replace("oops", "2.00"))
    wait_equal(lambda: figures(pipeline), (100, 15000))


def test_one_doubtful_file_stops_them_all(pipeline):
    pipeline.init(partitions=1)
    good = pipeline.write("good.csv", "biz_time,amount\n2026-05-20,1\n")
    doubtful = pipeline.write("doubtful.csv", "biz_time,amount\n05/06/2026,1\n")
    before = pipeline.kafka.end_offsets(pipeline.uploads_topic)
    assert "--date-order" in pipeline.run("import", good, doubtful, expect=2).stderr
    pipeline.run("import", good, dry_run=True)
    assert pipeline.kafka.end_offsets(pipeline.uploads_topic) == before


def test_a_dry_run_needs_no_server(cli, private_redis):
    private_redis.kill()
    cli.settings["TILLMARK_REDIS"] = private_redis.url
    shown = cli.json("import", "-", dry_run=True, stdin="biz_time;amount\n20.5.2026;(1,50)\n")
    (record,) = shown["first_records"]
    assert (record["line"], record["type"], record["amount_minor"]) == (2, "refund", 150)


def test_the_worked_example_of_the_docs(cli):
    page = (ROOT / "docs/importing.md").read_text()
    cli.write("receipts.csv", re.search(r"```csv\n(.*?)```", page, re.DOTALL)[1])
    command = re.search(r"tillmark (run receipts.csv.*?)\n```", page, re.DOTALL)[1]
    days = cli.json(*command.replace("\\\n", " ").split())["buckets"]
    assert [(day["sales_count"], day["refund_count"], day["net_minor"]) for day in days] == [
        (2, 1, 121202),
        (1, 0, 320),
    ]


def test_lines_with_seqs_of_their_own_leave_only_true_holes(pipeline):
    pipeline.init(partitions=1)
    pipeline.start_all()
    orders = {1: "A", 2: "A", 3: "B", 4: "A", 6: "C", 7: "C"}
    lines = "".join(f"{seq},{order},2026-05-20 10:00,1,2\n" for seq, order in orders.items())
    pipeline.run("import", "-", stdin=f"seq,order_no,biz_time,quantity,unit_price\n{lines}")
    wait_equal(lambda: figures(pipeline), (3, 1200))

    def holes():
        rows = pipeline.json("status", store="default")["terminals"]
        return [(row["last_ack"], row["max_seq"], row["holes"]) for row in rows]

    wait_equal(holes, [(4, 7, [[5, 5]])])


def test_a_split_amount_is_rejected_where_proved_and_named_where_not(cli):
    rows = "2026-05-20,2.50,{}\n2026-05-20,1,204.50\n"
    proved = cli.run("run", "-", stdin="biz_time,amount,note\n" + rows.format("tea"), expect=3)
    assert ':3: rejected: "1,204.50" is cut into cells' in proved.stderr
    doubted = cli.run("run", "-", stdin="biz_time,amount,tax\n" + rows.format("0.20"))
    assert ':3: "1,204.50" is read as separate cells' in doubted.stderr


def test_a_file_with_arrive_time_alone_is_booked_at_arrival(cli):
    result = cli.json("run", "-", stdin="arrive_time,amount\n2026-05-20 10:00,1\n2026-05-21,2\n")
    days = [(row["bucket"], row["net_minor"]) for row in result["buckets"]]
    assert days == [("2026-05-20", 100), ("2026-05-21", 200)]
    assert result["clock_fallback"] == 2


def test_a_payment_without_a_payment_no_is_a_sale(cli):
    text = "biz_time,type,amount\n2026-05-20,Payment,1\n2026-05-20,交易,2\n"
    (day,) = cli.json("run", "-", stdin=text)["buckets"]
    assert (day["sales_count"], day["net_minor"]) == (2, 300)


@pytest.mark.parametrize(
    ("header", "doubtful", "harmless", "warning"),
    [
        ("amount,Transaction Type", "5,Sale 7,Refund", "5,Sale -7,Refund", 'says "Refund"'),
        ("amount,Status", "5,Paid 7,Cancelled", "5,Paid 7,Paid", 'says "Cancelled"'),
        ("amount,Currency", "5,USD 7,EUR", "5,USD 7,usd", 'says "EUR"'),
        ("quantity,unit_price,Discount", "1,5,0 1,7,10%", "1,5,0.00 1,7,", "its full price"),
        ("order_no,amount", "A,6 A,6", "A,6 A,6 A,2", "whole order's total"),
    ],
)
def test_a_total_that_the_file_itself_puts_in_doubt_has_a_warning(
    cli, header, doubtful, harmless, warning
):
    def run(rows):
        body = "".join(f"2026-05-20,{row}\n" for row in rows.split())
        return cli.run("run", "-", stdin=f"biz_time,{header}\n{body}", format="json")

    warned = run(doubtful)
    assert warned.json()["buckets"][0]["net_minor"] == 1200
    assert "input:3: " in warned.stderr
    assert warning in warned.stderr
    assert "warning" not in run(harmless).stderr
