"""Where the time goes, how it grows, and whether tuning has changed any answer."""

from collections.abc import Iterator
from statistics import median

from benchmarks.speed import samples
from benchmarks.speed.bench import Bench
from benchmarks.speed.measuring import Row, typical
from benchmarks.speed.picture import bars
from benchmarks.speed.samples import Sample
from chartline.formats.reading import ReadOptions, read_notes
from chartline.stages.frames.domains.breast import BREAST_SCHEMA
from chartline.stages.frames.routing import is_report
from chartline.stages.frames.schema import read_schema

_MOST_TIMES = 12
# Memory is flat if ten times the notes take no more than this many times as much.
_FLAT = 1.25
_PROFILED_NOTES, _COMPARED_NOTES, _JOINED_NOTES = 150, 50, 60


def profile(bench: Bench) -> Iterator[Row]:
    sample = bench.sample("profile", _PROFILED_NOTES)
    seconds = bench.inside("stages", sample)
    each = {name: 1000 * taken * 500 / sample.words for name, taken in seconds.items()}
    if bench.picture:
        bench.picture.write_text(bars("CPU milliseconds for a note of 500 words", each), encoding="utf-8")
    parts = ", ".join(f"{name} {taken:.1f}" for name, taken in each.items())
    yield Row("CPU milliseconds for 500 words", f"{sum(each.values()):.0f}: {parts}")
    start_up = median(bench.start_up().cpu for _ in range(bench.rounds))
    yield Row("Start-up, with a new database and one short note", f"{start_up:.1f} CPU seconds")


def scaling(bench: Bench) -> Iterator[Row]:
    """Start-up is taken off, since it would hide any growth."""
    start_up = median(bench.start_up().cpu for _ in range(bench.rounds))
    texts = samples.spread(bench.texts, min(_JOINED_NOTES, bench.notes))
    apart = bench.write("apart", texts)
    joined = bench.write("joined", ["\n\n".join(texts[at : at + 10]) for at in range(0, len(texts), 10)])
    few = bench.sample("few", max(1, bench.main.notes // 10))
    runs = [[bench.ingest(sample) for sample in (apart, joined, few, bench.main)] for _ in range(bench.rounds)]
    short, long, some, many = map(typical, zip(*runs, strict=True))
    for what, small, large in (("words in a note", short, long), ("notes", some, many)):
        times = 10 * ((large.cpu - start_up) / large.words) / ((small.cpu - start_up) / small.words)
        yield Row(
            f"Ten times the {what}", f"{times:.1f} times the time", f"at most {_MOST_TIMES}", times <= _MOST_TIMES
        )
    hardest = bench.ingest(bench.write("hardest", _with_the_hardest(few, bench.main)))
    low, high = some.peak_megabytes, many.peak_megabytes
    memory = f"{low:.0f} MB for {few.notes} notes, {high:.0f} MB for {bench.main.notes}"
    yield Row("Memory", memory, f"flat: at most {_FLAT} times", high <= _FLAT * low)
    yield Row(f"Memory for {few.notes} notes that include the most demanding", f"{hardest.peak_megabytes:.0f} MB")


def _with_the_hardest(few: Sample, many: Sample) -> list[str]:
    """The longest note and the longest breast imaging report set the peak, and a small sample seldom has them."""
    routing = read_schema(BREAST_SCHEMA).routing
    notes = sorted(read_notes([many.path], ReadOptions()), key=lambda note: -len(note.text))
    hardest = [notes[0], *[note for note in notes if is_report(note, routing)][:1]]
    return [note.text for note in (*hardest, *read_notes([few.path], ReadOptions()))][: few.notes]


def accuracy(bench: Bench) -> Iterator[Row]:
    sample = bench.sample("accuracy", _COMPARED_NOTES)
    found = bench.inside("agreement", sample)
    same = f"{found['same']} of {sample.notes} notes have identical annotations"
    yield Row("Against the untuned bundle, a note at a time", same, "within 0.01", found["same"] == sample.notes)
    yield Row("The GPU's graph against int8, on the CPU", f"F1 {found['half']:.3f} on {found['events']:,} events")
