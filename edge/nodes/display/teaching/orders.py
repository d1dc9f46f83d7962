"""What the node and its child process tell each other."""

from msgspec import Struct

from edge.config.grading import GradingConfig
from edge.messages import Box, Verdict


class GroupParts(Struct, tag=True):
    files: dict[str, str]  # by id


class GroupRegions(Struct, tag=True):
    files: dict[str, str]
    suspects: dict[str, list[Box]]  # of the boards that need no search
    recipes: list[str]  # the first that can find suspects is used


class Train(Struct, tag=True):
    folder: str  # a copy of `original`
    original: str
    task: str
    passing: list[str]
    names: dict[str, str]  # of the classes, by folder
    output: str


class Judge(Struct, tag=True):
    recipe: str
    grading: GradingConfig | None
    parts: list[str]  # files, each of a verdict and its photos


Order = GroupParts | GroupRegions | Train | Judge


class Found(Struct):
    picture: str
    box: Box | None = None
    label: str | None = None  # a recipe's opinion


class Report(Struct, omit_defaults=True):
    """A line from the child. The last has an `error`, or is `finished`."""

    progress: tuple[str, int, int] | None = None
    error: str | None = None
    finished: bool = False
    groups: list[list[Found]] = []
    recipe: str = ""  # its id
    summary: list[str] = []
    advice: list[str] = []
    verdicts: list[Verdict] = []
