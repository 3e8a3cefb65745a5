"""The names of topics and consumer groups. They follow the table of stages."""

from dataclasses import dataclass

from chartline.stages.pipeline import STAGE_NAMES


@dataclass(frozen=True, slots=True)
class Names:
    prefix: str

    @property
    def notes(self) -> str:
        return f"{self.prefix}.notes"

    @property
    def timeline_changed(self) -> str:
        return f"{self.prefix}.timeline-changed"

    @property
    def dead_letters(self) -> str:
        return f"{self.prefix}.dead-letters"

    @property
    def bookmarks(self) -> str:
        return f"{self.prefix}.bookmarks"

    @property
    def topics(self) -> list[str]:
        """Those that are about patients, in the order of the stream."""
        return [*map(self.input, STAGE_NAMES), self.timeline_changed, self.dead_letters]

    def input(self, stage: str) -> str:
        """A topic is named after its reader, so that a new stage changes no other stage's topic or offsets."""
        return self.notes if stage == STAGE_NAMES[0] else f"{self.prefix}.to-{stage}"

    def output(self, stage: str) -> str:
        return self.topics[STAGE_NAMES.index(stage) + 1]

    def group(self, stage: str) -> str:
        return f"{self.prefix}.{stage}"
