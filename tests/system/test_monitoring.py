"""Metrics, alerts and the Grafana dashboard, under a real Prometheus."""

import json
import re
import subprocess
import urllib.parse
import urllib.request

import pytest
import yaml
from harness import ROOT, Process, free_port, wait_equal, wait_until

ALERTS = ROOT / "deploy/prometheus/alerts.yml"
RULES = yaml.safe_load(ALERTS.read_text())["groups"][0]["rules"]
ROLES = ("gateway", "consumer", "aggregator", "corrector")


def test_each_alert_has_a_passing_case_and_a_runbook_entry():
    cases = ALERTS.with_name("alerts_test.yml")
    subprocess.run(["promtool", "test", "rules", cases], check=True)
    for rule in RULES:
        assert f"alertname: {rule['alert']}\n" in cases.read_text()
        assert f"## {rule['alert']}\n" in (ROOT / "docs/runbook.md").read_text()


class Prometheus(Process):
    """Runs the shipped rules, with seconds in place of their minutes."""

    def __init__(self, directory, targets):
        rules = [
            rule | {"for": "0s", "expr": re.sub(r"> (60|300)\b", "> 3", rule["expr"])}
            for rule in RULES
        ]
        config = yaml.safe_load(ALERTS.with_name("prometheus.yml").read_text())
        config["global"] = {"scrape_interval": "1s", "evaluation_interval": "500ms"}
        for group in config["scrape_configs"][0]["static_configs"]:
            group["targets"] = [f"127.0.0.1:{targets[group['labels']['role']].port}"]
        groups = {"groups": [{"name": "quick", "rules": rules}]}
        (directory / "alerts.yml").write_text(yaml.safe_dump(groups))
        (directory / "prometheus.yml").write_text(yaml.safe_dump(config))
        self.address = f"127.0.0.1:{free_port()}"
        command = ["prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=series"]
        command.append(f"--web.listen-address={self.address}")
        super().__init__(command, directory / "prometheus.log")
        self.wait_for_log("Server is ready")

    def query(self, expression):
        url = f"http://{self.address}/api/v1/query?query={urllib.parse.quote(expression)}"
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as reply:
            return json.load(reply)["data"]["result"]

    def firing(self):
        return {row["metric"]["alertname"] for row in self.query('ALERTS{alertstate="firing"}')}


def dashboard_queries():
    dashboard = json.loads((ROOT / "deploy/grafana/tillmark.json").read_text())
    return [
        target["expr"].replace("$job", "tillmark").replace("$__rate_interval", "1m")
        for panel in dashboard["panels"]
        for target in panel["targets"]
    ]


def test_prometheus_draws_the_dashboard_and_alerts_when_consumers_stop(pipeline):
    pipeline.init(partitions=2, allowed_delay="1s", idle_grace="1s")
    roles = dict(zip(ROLES, pipeline.start_all(*ROLES), strict=True))
    prometheus = Prometheus(pipeline.directory, roles)
    pipeline.processes.append(prometheus)
    url = roles["gateway"].url
    pipeline.spawn("simulate", url=url, live=True, start="10m", flat=True, sales=100_000, stores=2)

    def unanswered():
        return [query for query in dashboard_queries() if not prometheus.query(query)]

    wait_equal(unanswered, [])
    wait_equal(prometheus.firing, set())
    manual = (ROOT / "docs/monitoring.md").read_text() + (ROOT / "docs/http.md").read_text()
    for role in roles.values():
        text = role.request("/metrics")[1]
        subprocess.run(["promtool", "check", "metrics"], input=text, text=True, check=True)
        assert "S001" not in text
        assert [name for name in re.findall(r"# TYPE (\w+)", text) if name not in manual] == []

    roles["consumer"].stop()

    expected = {"TillmarkLagGrowing", "TillmarkWatermarkStuck", "TillmarkRoleDown"}
    wait_equal(lambda: prometheus.firing() & expected, expected)


def consumer_lag(aggregator):
    pattern = r'tillmark_lag_messages\{group="consumer",partition="(\d+)"\} (\d+)'
    return dict(re.findall(pattern, aggregator.request("/metrics")[1]))


def test_kafkas_own_tool_shows_the_same_lag(pipeline, services):
    pipeline.init(partitions=3)
    aggregator = pipeline.start("aggregator", tick="1h")
    consumer = pipeline.start("consumer")
    wait_equal(lambda: set(consumer_lag(aggregator).values()), {"0"})
    assert consumer.stop() == 0
    pipeline.run("simulate", duration="1h", flat=True)

    table = services.tool("consumer-groups", "--describe", "--group", f"{pipeline.name}.consumer")

    rows = [line.split() for line in table.splitlines() if pipeline.uploads_topic in line]
    assert {row[2]: row[5] for row in rows} == consumer_lag(aggregator)
    assert sum(int(row[5]) for row in rows) > 100


@pytest.mark.parametrize("role", ["consumer", "aggregator", "corrector"])
def test_without_redis_a_role_is_alive_and_not_ready(pipeline, private_redis, role):
    pipeline.use_redis(private_redis.url)
    pipeline.init(partitions=1)
    process = pipeline.start(role, log_format="json")

    private_redis.kill()

    wait_until(lambda: not process.is_ready())
    assert process.request("/healthz")[0] == 200
    metrics = process.request("/metrics")[1]
    assert "tillmark_ready 0" in metrics
    assert "tillmark_lag_messages" not in metrics
    assert all(json.loads(line)["level"] for line in process.log().splitlines())
