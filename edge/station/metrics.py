"""A station's messages as Prometheus metrics."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, get_args

from edge.bus.wire import Message
from edge.config.plant import PlantConfig
from edge.errors import EdgeError
from edge.messages import BusVerdict, Outcome, State, Status

if TYPE_CHECKING:
    from prometheus_client import CollectorRegistry

_LATENCY_BUCKETS_S = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10)


@contextmanager
def serve_metrics(plant: PlantConfig, station: str) -> Iterator[Callable[[Message], None]]:
    """Gives a function that is to be told of each message. Without a `metrics_port`, nothing listens."""
    if plant.metrics_port is None:
        yield lambda message: None
        return
    try:
        from prometheus_client import CollectorRegistry, start_http_server
    except ImportError as error:
        raise EdgeError(
            "plant.metrics_port needs prometheus-client; pip install '.[plant]' in edge's checkout"
        ) from error
    registry = CollectorRegistry()
    metrics = _Metrics(registry, station)
    try:
        server, _ = start_http_server(plant.metrics_port, plant.metrics_host, registry)
    except (OSError, UnicodeError) as error:
        cause = f"cannot serve metrics there ({getattr(error, 'strerror', error)})"
        cure = "give another metrics_port or metrics_host under [plant]"
        raise EdgeError(f"{plant.metrics_host}:{plant.metrics_port}: {cause}; {cure}") from error
    try:
        yield metrics.observe
    finally:
        server.shutdown()
        server.server_close()


class _Metrics:
    def __init__(self, registry: "CollectorRegistry", station: str) -> None:
        from prometheus_client import Counter, Gauge, Histogram, Info

        labels = ["station"]
        verdicts = Counter("edge_verdicts", "Verdicts published.", [*labels, "outcome"], registry=registry)
        states = Gauge("edge_state", "1 for the state that the station is in.", [*labels, "state"], registry=registry)
        dropped = Counter("edge_dropped", "Frames that were not inspected.", labels, registry=registry)
        recipe = Info("edge_recipe", "The recipe in use.", labels, registry=registry)
        latency = Histogram(
            "edge_latency_seconds", "From capture to verdict.", labels, registry=registry, buckets=_LATENCY_BUCKETS_S
        )
        self._verdicts = {outcome: verdicts.labels(station, outcome) for outcome in get_args(Outcome)}
        self._states = {state: states.labels(station, state) for state in get_args(State)}
        self._dropped, self._dropped_so_far = dropped.labels(station), 0
        self._recipe, self._latency = recipe.labels(station), latency.labels(station)

    def observe(self, message: Message) -> None:
        if isinstance(message, BusVerdict):
            self._verdicts[message.outcome].inc()
            self._latency.observe(message.latency_ms / 1000)
        elif isinstance(message, Status):
            self._dropped.inc(message.dropped - self._dropped_so_far)
            self._dropped_so_far = message.dropped
            self._recipe.info({"id": message.recipe, "name": message.recipe_name})
            for state, gauge in self._states.items():
                gauge.set(state == message.state)
