"""`tumours.toml`: the words of stagings, pathology and regimens, as patterns over text without case or accents.

Those of every language apply to every note, since notes mix them.
"""

from dataclasses import dataclass

from chartline.languages.parts.timeline import WholeWords


@dataclass(frozen=True, slots=True)
class CountWords:
    # Each key is a number. Tens and units add up: "twenty-six".
    cardinals: dict[str, WholeWords]
    ordinals: dict[str, WholeWords]
    # What makes an ordinal of the digits before it.
    ordinal_ending: WholeWords
    # Between a part and its whole: "2 of 14".
    out_of: WholeWords


@dataclass(frozen=True, slots=True)
class PathologyWords:
    # What makes a stage of the numeral after it, and the other words that may stand before one.
    stage: WholeWords
    kind_of_stage: WholeWords
    grade: WholeWords
    # By grade, the words for it. The first that is found decides.
    differentiation: dict[str, WholeWords]
    # Sums of points, which are not grades.
    score: WholeWords
    centimetres: WholeWords
    millimetres: WholeWords
    # Of lymph nodes.
    involved: WholeWords
    free: WholeWords
    examined: WholeWords


@dataclass(frozen=True, slots=True)
class ReceptorWords:
    # The keys are `er`, `pr`, `her2`, and `hr` for both hormone receptors.
    names: dict[str, WholeWords]
    # The keys are `negative`, `equivocal` and `positive`. The first that is found decides.
    findings: dict[str, WholeWords]
    triple_negative: WholeWords
    # A test of the gene, which settles an equivocal stain.
    hybridisation: WholeWords


@dataclass(frozen=True, slots=True)
class TherapyWords:
    cycle: WholeWords
    # Makes a count of cycles one that is only intended.
    intended: WholeWords
    # The keys are `neoadjuvant`, `adjuvant` and `advanced`. The first that is found decides.
    settings: dict[str, WholeWords]
    line: WholeWords
    maintenance: WholeWords
    # What may stand between the drugs of one regimen, or between "chemotherapy" and its drugs.
    together: WholeWords
    # What makes the next drug a sequel.
    then: WholeWords


@dataclass(frozen=True, slots=True)
class CourseWords:
    """Words in the name of a problem."""

    progression: WholeWords
    # What may go with "progression" when it is a tumour's, besides a site.
    of_a_tumour: WholeWords
    metastatic: WholeWords
    in_situ: WholeWords


@dataclass(frozen=True, slots=True)
class TumourWords:
    counts: CountWords
    pathology: PathologyWords
    receptors: ReceptorWords
    therapy: TherapyWords
    course: CourseWords
