"""The protocols of past competitions, ready to run again."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from scoring.files import File
from scoring.key_files import KeySource
from scoring.keys import Key
from scoring.oulu import OULU_UNSEEN, oulu_keys
from scoring.replay_attack import replay_key
from scoring.tasks import TASKS

MIDPOINT = {"task": "pad", "threshold": "dev_eer", "placement": "midpoint"}
THRESHOLD = "The threshold is the dev EER's, midway between two dev scores."
PATHS = (
    "Upload a text file that lists the database's paths, as `find .` or `dir /s /b` prints them "
    "in its top folder."
)
HTER_TABLE = [f"{name}_{rate}" for name in ("dev", "test") for rate in ("far", "frr", "hter")]
ACER_TABLE = [
    "dev_eer",
    "test_apcer[print]",
    "test_apcer[replay]",
    "test_apcer",
    "test_bpcer",
    "test_acer",
]


@dataclass(frozen=True)
class PresetProtocol:
    slug: str
    name: str
    settings: dict[str, Any]
    columns: list[str] = field(default_factory=list)
    """The board's columns. Empty means the task's defaults, as does an empty `rank_by`."""
    rank_by: str = ""
    parent: str | None = None
    """The slug of the protocol whose key, lists and uploads this one shares."""
    described: tuple[str, ...] = ()
    """The parts of a system's description that the board shows, if not the task's own."""


@dataclass(frozen=True)
class Preset:
    title: str
    description: str
    asks_for: str
    """Which files the organiser must upload, as a sentence. Empty for none."""
    protocols: tuple[PresetProtocol, ...]
    keys: Callable[[list[File]], dict[str, Key]]
    """From the files of `asks_for` to the keys of the protocols without a parent, by slug."""


def _uploaded(
    title: str, description: str, asks_for: str, key_format: str = "table", **settings: Any
) -> Preset:
    """A preset of one protocol, with its task's own table layout and the organiser's key."""
    task, source = TASKS[settings["task"]], KeySource(key_format=key_format)
    protocol = PresetProtocol("main", title, settings)
    return Preset(
        title,
        description,
        asks_for,
        (protocol,),
        lambda files: {"main": task.read_key(files, source)},
    )


def _part_of_grandtest(column: str, value: str) -> PresetProtocol:
    settings = MIDPOINT | {"only": {column: [value]}}
    return PresetProtocol(
        value, f"{value.capitalize()} attacks", settings, HTER_TABLE, "test_hter", "grandtest"
    )


PRESETS = {
    "ijcb-2011": Preset(
        title="IJCB 2011: Print-Attack",
        description=f"Printed photographs against real accesses, ranked by test HTER. {THRESHOLD}",
        asks_for=PATHS,
        protocols=(PresetProtocol("print", "Print-Attack", MIDPOINT, HTER_TABLE, "test_hter"),),
        keys=lambda files: {"print": replay_key(files, ("print",))},
    ),
    "icb-2013": Preset(
        title="ICB 2013: Replay-Attack",
        description="All attacks, ranked by test HTER, and five sub-protocols that keep attacks "
        f"of one kind and need no further upload. {THRESHOLD}",
        asks_for=PATHS,
        protocols=(
            PresetProtocol(
                "grandtest",
                "Grand test",
                MIDPOINT,
                HTER_TABLE,
                "test_hter",
                described=("features", "fusion"),
            ),
            *(_part_of_grandtest("attack_type", kind) for kind in ("print", "mobile", "highdef")),
            *(_part_of_grandtest("medium", kind) for kind in ("photo", "video")),
        ),
        keys=lambda files: {"grandtest": replay_key(files, ("print", "mobile", "highdef"))},
    ),
    "ijcb-2017": Preset(
        title="IJCB 2017: OULU-NPU",
        description="Four protocols, ranked by ACER: an unseen session, unseen attack instruments, "
        f"an unseen phone (six folds), and all three (six folds). {THRESHOLD}",
        asks_for="",
        protocols=tuple(
            PresetProtocol(slug, name, MIDPOINT, ACER_TABLE, "test_acer")
            for slug, (name, _) in OULU_UNSEEN.items()
        ),
        keys=oulu_keys,
    ),
    "fddb": _uploaded(
        "FDDB",
        "Faces as ellipses, by FDDB's own rule, ranked by the detection rate at 1,000 false "
        "positives over all ten folds together.",
        "Upload the ellipse lists (FDDB-folds), and a table of image, width and height whose file "
        "name contains “sizes”.",
        "fddb",
        task="detection",
        matching="fddb",
    ),
    "wider-face": _uploaded(
        "WIDER FACE",
        "AP on the easy, medium and hard faces, by WIDER FACE's own rule, ranked by exact AP on "
        "the hard ones.",
        "Upload wider_face_val.mat, wider_easy_val.mat, wider_medium_val.mat and "
        "wider_hard_val.mat.",
        "wider",
        task="detection",
        matching="wider",
        max_detections=5000,
    ),
    "integrated": _uploaded(
        "Matcher with PAD",
        "A matcher and presentation attack detection as one system, against impostors and attacks.",
        "Upload a key table with the columns reference, probe, set and label (genuine, impostor "
        "or attack).",
        task="integrated",
    ),
    "identification": _uploaded(
        "Identification",
        "Each probe is searched for in a gallery, and judged by its mate's rank and score.",
        "Upload a key table with the columns id, set, role (gallery or probe) and subject.",
        task="identification",
    ),
}
