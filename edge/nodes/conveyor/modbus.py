"""The Modbus TCP server, on a thread of its own."""

import asyncio
import logging
import time
from collections.abc import Callable
from threading import Thread
from typing import Any, Self

from edge.config.conveyor import ModbusConfig
from edge.errors import EdgeError
from edge.nodes.conveyor.pins import EXTRA_CURE
from edge.nodes.conveyor.plc import STATUS_ADDRESS, Control, Report

_STALE_S = 0.5
_REGISTER_FUNCTIONS = (3, 4, 6, 16, 23)
_MOST_CLIENTS = 8


class ModbusServer:
    """Serves the report that it was last shown, and hands each write to `on_write`."""

    def __init__(self, config: ModbusConfig, on_write: Callable[[Control], None]) -> None:
        self._config, self._on_write = config, on_write
        self._control = list(Control())
        self.show(Report())

    def show(self, report: Report) -> None:
        self._latest = (report, time.monotonic())

    def __enter__(self) -> Self:
        self._loop = asyncio.new_event_loop()
        try:
            self._server = self._loop.run_until_complete(self._listen())
        except EdgeError:
            self._loop.close()
            raise
        self._thread = Thread(target=self._loop.run_forever, name="modbus", daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        asyncio.run_coroutine_threadsafe(self._server.shutdown(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _listen(self) -> Any:
        try:
            from pymodbus.server import ModbusTcpServer
            from pymodbus.simulator import DataType, SimData, SimDevice
        except ImportError as error:
            cause = f"needs pymodbus 3.17, which cannot be imported ({error})"
            raise EdgeError(f"conveyor.modbus: {cause}; {EXTRA_CURE}") from error
        logging.getLogger("pymodbus").setLevel(logging.CRITICAL)
        blocks = [
            SimData(0, count=len(Control._fields), datatype=DataType.REGISTERS),
            SimData(STATUS_ADDRESS, count=len(Report._fields), datatype=DataType.REGISTERS, readonly=True),
        ]
        host, port = self._config.host, self._config.port
        device = SimDevice(0, simdata=blocks, action=self._access)  # 0 answers to every unit id
        server = ModbusTcpServer(device, address=(host, port), max_connections=_MOST_CLIENTS)
        try:
            await server.serve_forever(background=True)
        except (RuntimeError, OSError, UnicodeError) as error:
            cure = "give an address of this machine and a free port (one under 1024 needs CAP_NET_BIND_SERVICE)"
            raise EdgeError(f"conveyor.modbus: cannot listen on {host}:{port}; {cure}") from error
        return server

    async def _access(
        self, function: int, first: int, address: int, count: int, registers: list[int], written: Any
    ) -> Any:
        from pymodbus.constants import ExcCodes

        report, shown_s = self._latest
        if function not in _REGISTER_FUNCTIONS:
            return ExcCodes.ILLEGAL_FUNCTION
        if time.monotonic() > shown_s + _STALE_S:  # this thread must not say "online" for a loop that hangs
            return ExcCodes.DEVICE_FAILURE
        if written:
            self._control[address : address + count] = written
            self._on_write(Control(*self._control))
        registers[STATUS_ADDRESS : STATUS_ADDRESS + len(report)] = report
        return None
