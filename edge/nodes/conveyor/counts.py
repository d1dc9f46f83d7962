"""What the conveyor has done since it started."""

from msgspec import Struct


class Counts(Struct):
    passed: int = 0
    rejected: int = 0  # every outcome but pass
    good_lost: int = 0  # passed, but under an open reject gate
    late: int = 0  # verdicts that came after their part had reached its gate
    gaps: int = 0  # times that belt went unseen, or verdicts went missing
    ignored: int = 0  # verdicts of another station or origin
    pulses: int = 0

    def __str__(self) -> str:
        return ", ".join(f"{getattr(self, name)} {name.replace('_', ' ')}" for name in self.__struct_fields__)
