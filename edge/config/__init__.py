"""Settings: one TOML file with a section for each node, checked before anything starts."""

import os
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from edge.config.belt import BeltConfig
from edge.config.calibration import CalibrationConfig
from edge.config.camera import CameraConfig
from edge.config.conveyor import ConveyorConfig
from edge.config.display import DisplayConfig
from edge.config.grading import GradingConfig
from edge.config.plant import PlantConfig
from edge.config.reading import read_settings, with_options
from edge.config.sim import SimConfig
from edge.config.spectra import SpectraConfig
from edge.config.station import DEVICE_SOURCES, StationConfig

__all__ = ["DEVICE_SOURCES", "Config", "SimConfig", "StationConfig", "load_config", "with_options"]
SERVICE_CONFIG = Path("/etc/edge/edge.toml")


class Config(Struct, frozen=True, kw_only=True):
    version: Annotated[Literal[1], Meta(description="1, the only format that this release reads")] = 1
    station: StationConfig = field(default_factory=StationConfig)
    camera: CameraConfig = field(default_factory=CameraConfig)
    calibration: CalibrationConfig = field(default_factory=CalibrationConfig)
    sim: SimConfig = field(default_factory=SimConfig)
    spectra: SpectraConfig = field(default_factory=SpectraConfig)
    belt: BeltConfig = field(default_factory=BeltConfig)
    grading: GradingConfig = field(default_factory=GradingConfig)
    conveyor: ConveyorConfig = field(default_factory=ConveyorConfig)
    plant: PlantConfig = field(default_factory=PlantConfig)
    display: DisplayConfig = field(default_factory=DisplayConfig)


def service_config() -> str | None:
    """The file that the installed services use, if this login may read it."""
    return str(SERVICE_CONFIG) if os.access(SERVICE_CONFIG, os.R_OK) else None


def load_config(path: str | Path) -> Config:
    """Read and check a file. The paths in it are taken from the file's folder."""
    return read_settings(path, Config)
