"""The demo's steps: synthesise, train, recognise, generate, and run on emulated chips."""

from dataclasses import dataclass, field
from pathlib import Path

from microear.audio import AnyPath
from microear.building import Build, build
from microear.checking import Reference
from microear.comparison import Performance, performance_on
from microear.demo.voice import write_takes
from microear.errors import MissingToolError
from microear.evaluation import Evaluation, evaluate
from microear.progress import note
from microear.targets import open_target
from microear.training import train

BUILT = ("nano", "pico")
# None of these compiles firmware first, as the emulated Pico does for over a minute.
QUICK_TARGETS = ("nano", "micropython", "esp32c3")


@dataclass
class Tour:
    model_path: Path
    evaluation: Evaluation
    builds: list[Build]
    performances: list[Performance] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)  # by target, with the remedy


def run_tour(folder: AnyPath, targets: tuple[str, ...] = QUICK_TARGETS) -> Tour:
    folder = Path(folder)
    note("Synthesising takes of ten words")
    takes = write_takes(folder / "synthesised")
    note("Training")
    model = train(takes / "train", kind="template", review=False)
    model_path = folder / "digits.model"
    model.save(model_path)
    note("Recognising other takes")
    evaluation = evaluate(model, takes / "test", conditions=False)
    note("Generating code")
    tour = Tour(model_path, evaluation, [build(model, board, folder / board) for board in BUILT])
    reference = Reference.of(model, sorted(takes.glob("test/*/*_0.wav")))
    for name in targets:
        note(f"Running on {name}")
        try:
            with open_target(name, model) as target:
                tour.performances.append(performance_on(target, reference))
        except MissingToolError as error:
            tour.left_out[name] = str(error)
    return tour
