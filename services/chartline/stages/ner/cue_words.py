"""Each language's cues for negation, hedging, conditions, relatives and sides: patterns on text without case or accents."""

import re
from dataclasses import dataclass, fields
from functools import cache


@dataclass(frozen=True, slots=True)
class Cues:
    # Negates what follows it.
    negation: re.Pattern[str]
    # Negates a whole list, even one that is joined by commas alone.
    list_negation: re.Pattern[str]
    # Looks like a negation, but what follows it is there.
    false_negation: re.Pattern[str]
    # Negates the event that it follows.
    negation_after: re.Pattern[str]
    # Negates the problem that it follows, as in a form. After a test it is a result.
    denial_after: re.Pattern[str]
    affirmation_after: re.Pattern[str]
    # An event whose own words deny it.
    self_denying: re.Pattern[str]
    # Any word that could make a sentence deny something.
    negative_word: re.Pattern[str]
    # Ends the reach of a cue.
    turn: re.Pattern[str]
    # May stand between a cue and its event.
    filler: re.Pattern[str]
    alternative: re.Pattern[str]
    hedge: re.Pattern[str]
    hedge_after: re.Pattern[str]
    condition: re.Pattern[str]
    # Makes the test or treatment after it only a possibility.
    possibility: re.Pattern[str]
    relative: re.Pattern[str]
    # Says that the relative just named only tells of the event, or that the patient is the subject again.
    back_to_patient: re.Pattern[str]
    left: re.Pattern[str]
    right: re.Pattern[str]
    bilateral: re.Pattern[str]


_WORDS = {
    "en": {
        "negation": r"""no|not|without|w/o|never|neither|nor|nil|denie[sd]|deny(ing)?|neg(ative)? for|free (of|from)
            |absence of|ruled out(?= \w)|excluded(?= \w)|fail(s|ed) to (show|reveal|demonstrate)|\w+n't""",
        "list_negation": r"denie[sd]|deny(ing)?|neg(ative)? for|no (history|evidence|signs?|complaints?) of",
        "false_negation": r"""(no|without|not) (\w+ ){0,2}(changes?|increase|decrease|improvement|growth|reduction|relief
            |response|worsening|effect|difference) (in|of|to|from|with|on)|not only|no doubt|not (yet |been |be )*(rule|exclude)\w*( out)?
            |(cannot|can't|unable to) (be )?(\w+ly )?(exclude|rule)\w*( out)?|not (\w+ed) (by|with|on)|whether or not|gram.neg\w*""",
        "negation_after": r"""((was|were|is|are|has|have|had|been|now|also|\w+ly) )*(ruled out|excluded|absent|denied|declined
            |refused|cancell?ed|not (been |yet )?(seen|present|identified|found|noted|detected|appreciated|done|performed|given
            |observed|demonstrated|visuali[sz]ed|elicited|reported|administered))(?! (by the )?insur)""",
        "denial_after": r"[:=?–-]+ ?(no|none|nil|n|denie[sd]|absent|neg(ative)?|never|not present|0)(?= ?([.,;)]|$| \w+ed\b))|-? ?free",
        "affirmation_after": r"[:=?–-]+ ?(yes|y|present|positive|mild|moderate|severe)",
        "self_denying": r"""afebrile|apyrexial|nkd?a|nad|non.?(tender|distended|smoker|icteric|labou?red)|anicteric|atraumatic
            |asymptomatic|(pain|symptom|seizure|disease).free|no|never""",
        "negative_word": r"""no|not|none|non\w*|nil|n|neg\w*|den[iy]\w+|without|w/o|never|n?either|nor|free|absen\w+|\w+n't|cannot
            |rul\w+|exclu\w+|declin\w+|refus\w+|cancel\w+|fail\w+|unable|clear|nothing|held|withheld|defer\w+|avoid\w*|0|off|against
            |lack\w*|instead|rather|unremarkable|resolved|un\w+ed""",
        "turn": r"""but|however|although|though|yet|except|apart|aside|besides|other than|only|just|whereas|while|despite|which|who
            |because|due to|secondary to|for|since|after|until|so|therefore|still|persist\w+|remains?|positive|admits?|endorses?
            |(and|,) (she|he|the patient|there|has|had|is|was|now|reports?|complains?)|complains?|does have|;""",
        "filler": r"""any|an?|the|of|evidence|signs?|history|h/o|hx|further|new|other|more|known|obvious|significant|acute|definite
            |associated|prior|previous|recent|ha[sdv]e?|having|been|show\w*|reveal\w*|experienc\w+|report\w*|complaints?|episodes?""",
        "alternative": r"or|nor",
        "hedge": r"""possibl[ey]|probabl[ey]|likely|suspect\w*|suspici\w+( for| of)?|suggest\w*|concern\w* for|worrisome for|r/o
            |question(able| of)|query|presum\w+|(may|might|could) (represent|reflect|be|indicate)|rule out|(not|cannot|can't) exclude""",
        "hedge_after": r"""((is|are|was|were|remains) )?((cannot|can't|can not|could not|not) (be )?(\w+ly )?(excluded|ruled out)
            |suspected|(possible|likely|probable)(?= ?([.,;]|$)))""",
        "condition": r"if|in (the )?(case|event) of|should (she|he|you|there|the patient)|risks? (of|for)|(watch|monitor) for|to prevent",
        "possibility": r"(may|might|could) (\w+ )?(need|require|benefit from)|(will |would |to )?consider",
        "relative": r"""(grand)?(mother|father|parent|son|daughter|child)(s|ren)?|mom|mum|dad|sisters?|brothers?|siblings?|aunts?
            |uncles?|cousins?|nieces?|nephews?|grandma|grandpa|twin|wife|husband|spouse|partner|family|fhx?|relatives?|donor|[mp]g[mf]
            |maternal|paternal|roommate|friend|contacts?|coworker|baby|infant|(boy|girl)friend""",
        "back_to_patient": r"""patient|pt|herself|himself|(she|he) (has|had|is|was)|reports?|reported|states?|says|said|notes?|noted
            |noticed|found|brought|called|tells?|thinks?|denies|describes?|witnessed|concerned|present|at (the )?bedside""",
        "left": r"left|lt",
        "right": r"right|rt",
        "bilateral": r"bilat(eral(ly)?)?|both|b/l",
    },
    "fr": {
        "negation": r"pas|sans|aucune?|absence|ni|jamais|nie|non|(ne|n') ?(\w+ ){1,4}plus|plus d[e']|indemnes?|exempte?s?|elimin(e|ent|ant)",
        "list_negation": r"nie|absence|aucune?",
        "false_negation": r"""(pas|sans|absence|aucune?) (de |d')?(\w+ )?(modifications?|changements?|amelioration|evolution
            |aggravation|majoration|regression|augmentation|diminution|effet|efficacite|soulagement)( \w+)? (de|du|des|d'|sur)
            |(pas|sans) (\w+ |d'){0,3}(exclure|eliminer|ecarter)|sans doute|non seulement|(pas|non) \w+ee?s? par|gram neg\w*
            |(de )?plus en plus|(en|de) plus""",
        "negation_after": r"""((est|sont|a|ont|ete|etait|donc|\w+ment) )*((elimine|ecarte|infirme|annule|refuse|recuse)e?s?|exclue?s?
            |absente?s?|(non|(ne |n')(\w+ ){1,2}pas( ete)?) (retrouve|realise|fait|objective|visualise|observe|retenu|confirme
            |effectue|administre|vu)e?s?)""",
        "denial_after": r"[:=?–-]+ ?(non|aucune?|neant|absente?s?|negati(f|ve)s?|jamais|0|ras)(?= ?([.,;)]|$))",
        "affirmation_after": r"[:=?–-]+ ?(oui|presente?s?|moderee?s?|severes?|legere?s?)",
        "self_denying": r"apyre\w+|afebrile|asymptomatique|indolores?|anicterique|non.fumeu\w+|pas|aucune?|absence",
        "negative_word": r"""pas|sans|aucun\w*|absen\w+|ni|ne|n|non|jamais|nie\w*|plus|neant|neg\w*|0|ras|rien|indemnes?|exempt\w*
            |elimin\w+|ecart\w+|exclu\w*|infirm\w+|annul\w+|refus\w*|recus\w+|libres?|contre|abstention|declin\w+|evit\w+|impossib\w+""",
        "turn": r"""mais|cependant|toutefois|neanmoins|par contre|en revanche|sauf|hormis|en dehors|a part|excepte|malgre|qui|car|pour
            |depuis|apres|en raison|du fait|seulement|juste|persist\w+|presence|avec|sous|alors|(et|,) (il|elle|on|presente)|;""",
        "filler": r"""de|d|du|des|une?|la|le|l|signes?|notion|arguments?|en faveur|antecedents?|atcd|autres?|nouve\w+|franche?|nette?
            |eu|ete|retrouve\w*|mis|en evidence|episodes?|veritable""",
        "alternative": r"ni|ou",
        "hedge": r"""possibles?|probables?|probablement|suspicion|suspect\w* d\w*|evoqu\w+|evocat\w+|doute sur|hypothese|vraisemblable\w*
            |(pas|sans) (\w+ |d'){0,3}(exclure|eliminer|ecarter)|pourrait (etre|correspondre a)|(faisant|fait) (suspecter|craindre)""",
        "hedge_after": r"""((est|reste|sont) )?((ne |n')(\w+ ){1,2}(pas )?(etre )?(\w+ment )?(exclu|elimine|ecarte)e?s?|non exclue?s?
            |a eliminer|suspectee?s?|(possible|probable)s?(?= ?([.,;]|$)))""",
        "condition": r"si|s'ils?|en cas d[e']|risques? d[e']|en prevention d[eu']|pour (prevenir|eviter)",
        "possibility": r"eventuel(le)?s?|eventuellement|pourrait (necessiter|beneficier)",
        "relative": r"""(grand.?)?(mere|pere|parent)s?|maman|papa|s(oe|œ)urs?|freres?|fratrie|tantes?|oncles?|cousine?s?|nieces?|neveux?
            |fils|filles?|enfants?|jume\w+|epou(x|se)|mari|conjointe?|compagn\w+|famil\w+|donneu\w+|[mp]aternel\w*|entourage|bebe""",
        "back_to_patient": r"""patiente?|(elle|lui).meme|rapport\w+|signale\w*|dit|decri\w+|retrouv\w+|constat\w+|remarqu\w+|appel\w+
            |amen\w+|accompagn\w+|inquiet\w*|prevenue?|informee?""",
        "left": r"gauches?",
        "right": r"droite?s?",
        "bilateral": r"bilat(era\w+)?|des (deux|2)",
    },
}


@cache
def cues_of(language: str) -> Cues:
    """A pattern matches whole words only."""
    patterns = (re.sub(r"\n\s*", "", _WORDS[language][field.name]) for field in fields(Cues))
    return Cues(*(re.compile(rf"(?:(?<!\w)|(?!\w))(?:{pattern})(?:(?!\w)|(?<!\w))") for pattern in patterns))
