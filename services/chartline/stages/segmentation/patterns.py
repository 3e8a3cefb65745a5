"""The words that segmentation knows, in lower case. Headings are written without accents."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# A full stop after one of these ends no sentence.
TITLES = _words("dr drs mr mrs ms prof pr mme mlle st ste vs cf approx e.g i.e fig")
# After one of these, it ends a sentence only if a capitalised word follows.
ABBREVIATIONS = _words(
    """etc no nb tel tél ref réf env ex pt pts hx dx tx rx sx fx yr yrs mo mos wk wks hr hrs min sec tab tabs cap caps
    cp cpr gél inj amp mg mcg ml cc oz lb lbs neg pos sp spp staph strep vit resp temp max dept hosp jr sr inc sat ext
    ant post sup inf lat med bilat abd gen jan feb mar apr jun jul aug sep sept oct nov dec janv fév févr fev avr juil
    juill déc mon tue tues wed thu thurs fri lun mer jeu ven sam dim sd synd syndr fam atcd antécéd anteced insuff bact
    hép hep tr vasc cardio pulm scinti écho neuro abdo dig chir anapath susp sympt adp adk evid abn abnl signif sig"""
)
# Nothing ends on these, so a line that does goes on in the next.
CONNECTORS = _words(
    """the an and or nor of to with without for in on at by from that which was were is are has had have been be any
    her his their but as denies denied than into since
    le la les un une des du de et ou ni à au aux avec sans pour par sur dans en que qui est sont été son sa ses ce
    cette mais depuis ne d' l' d’ l’"""
)
SENTENCE_OPENERS = _words(
    """the she he they it this there we i no patient pt her his a an in on will follow return continue
    le la les il elle pas nous je un une on ce cette"""
)

FUNCTION_WORDS = {
    "en": _words(
        """the and of with for was is are were has had have she he her his to no not will denies since ago from by at
        this that be been any in pain left right history today yesterday daily days weeks years months without
        started fever cough chest none after showed negative mild blood surgery biopsy"""
    ),
    "fr": _words(
        """le la les de des du un une et est pas avec sans pour dans sur par au aux il elle ne ni en depuis hier à été
        ce cette qui que qu sa ses son droite droit gauche douleur douleurs toux jours ans mois semaines traitement
        bilan patiente examen aucun aucune irm tdm atcd ttt fievre biopsie mars avril mai juin juillet janvier
        hui lundi mardi mercredi jeudi vendredi samedi dimanche demain puis mais chez sous oui apres
        sein cp hta avc ecbu eva"""
    ),
    "es": _words(
        """el la los las de del con sin por para una un y en que se es su al no paciente años dolor fiebre desde hace
        días tratamiento presenta refiere ni"""
    ),
    "de": _words(
        """der die das und mit ohne ist nicht kein keine seit von bei ein eine einer wurde wurden den dem im zur zum auf
        sich hat in für nach patientin schmerzen fieber tagen über"""
    ),
    "it": _words(
        """il lo gli la le di del della delle con senza per che non è e un una da nel nella al alla in ha paziente
        dolore febbre giorni anni"""
    ),
    "pt": _words("o os as de do da dos das com sem para uma um e em que não na no foi há paciente dor febre dias anos"),
    "nl": _words("de het een van met zonder en is niet geen sinds bij voor op werd heeft in pijn koorts dagen patiënt"),
    "pl": _words("i w z na nie się od do jest oraz bez po pacjent pacjentka ból dni"),
}
# Spellings that tell the two languages apart in notes too short to have function words.
WORD_SHAPES = {
    "en": r"w|th$|..(?:ing|ed|y|osis|itis|ia|oma|ic|ous|ness|tes)$",
    "fr": r"[éèêàçœûôîï]|..(?:omie|opie|phie|pie|gie|mie|ique|aire|euse|eux|eur|ite)$",
}
LANGUAGE_NAMES = {
    **dict.fromkeys(("en", "eng", "english", "anglais"), "en"),
    **dict.fromkeys(("fr", "fra", "fre", "french", "français", "francais"), "fr"),
}

# The order is part of the model's input: add new kinds at the end.
HEADINGS = {
    "reason": r"""chief complaints?|cc|reasons? for \w+( \w+)?|presenting (complaint|problem)|indications?( for \w+)?
        |clinical (history|information|indication|data|details)|motif( .*)?|renseignements?( cliniques?)?|contexte""",
    "present-illness": r"""hpi|hpc|history of (the )?present(ing)? (illness|complaint)|present illness|history
        |(brief|interim|interval|oncologic|oncology|treatment) history|subjective|s|interval events|overnight
        |histoire( .*)?|hdm|anamnese|historique|rappel( .*)?""",
    "past-history": r"""(past|previous|prior)( \w+)?( and \w+)? (history|hx)|(medical|surgical|obstetric|gyn) history
        |p[ms]hx?|pmh/psh|background|problem list|comorbidities|(past|previous) surgeries
        |(principaux )?(antecedents?|atcds?)(?! fam)( .*)?|comorbidites|terrain""",
    "family-history": r"family (medical )?(history|hx)|f(am)? ?hx?|(antecedents?|atcds?) fam.*|familiaux",
    "social-history": r"(personal and )?social( history| hx)?|shx?|habits|mode de vie|mdv|habitus|toxiques",
    "medications": r"""(current|home|admission|outpatient|present|regular)? ?(medications?|meds)( on admission)?
        |(traitements?|ttt)( (habituels?|actuels?|en cours|a l.entree|d.entree|a domicile|personnel))?""",
    "allergies": r"(drug |medication )?allerg(y|ies?)( .*)?|intolerances?",
    "review-of-systems": r"review of systems?|systems? review|ros|interrogatoire|signes fonctionnels",
    "examination": r"""(physical |on |clinical )?exam(ination)?|pe|o/e|o|objective|vitals?( signs)?|vs
        |(a l.)?examen( (clinique|physique|a l.entree|d.entree).*)?|cliniquement|clinique|constantes""",
    "results": r"""lab(s|oratory)?( (data|results|studies|values))?|imaging|investigations|(diagnostic )?(data|studies)
        |radiology|pathology|examens? (complementaires?|paracliniques?)|biologie|bio|imagerie|paraclinique""",
    "findings": r"""findings|results?|interpretation|(gross|microscopic|macroscopic)( description| examination)?
        |resultats?|(examen )?m[ai]croscopi(e|que)|description""",
    "procedure": r"""(description|details) of (the )?(procedure|operation)
        |(operative )?procedures?( in detail| performed)?
        |operations?( performed)?|technique|intervention|compte.rendu operatoire|geste|protocole operatoire""",
    "course": r"(brief )?(hospital|ed|clinical) course|course( in hospital)?|evolution( .*)?",
    "assessment": r"""assessment|impressions?|imp|a|conclusions?|summary|diagnos[ie]s|dx
        |(final|discharge|admission|admitting|principal|primary|secondary|p(re|ost).?operative) diagnos[ie]s
        |au total|synthese|diagnostics?( .*)?|en resume""",
    "plan": r"""plans?|p|(assessment|impression) ?(and|&|/) ?(plan|recommendations?)|a ?[/&] ?p|recommendations?
        |follow.?up|disposition|(discharge )?instructions|treatment plan|conduite a tenir|cat|projet( .*)?|suivi
        |propositions?( .*)?|decision( .*)?|consignes( .*)?|a prevoir|suites a donner""",
    "discharge-medications": r"""discharge (medications?|meds)|medications (on|at) discharge
        |(traitements?|ttt|ordonnance|prescriptions?) (de|a la) sortie""",
    "comparison": r"comparisons?|comparaison|comparatif",
}
# These hold headings of their own (body systems, problems), which do not end them.
NESTING_SECTIONS = _words("review-of-systems examination results findings procedure course assessment plan")
# These are lists, so a blank line after their items ends them.
LIST_SECTIONS = _words("past-history family-history social-history medications allergies comparison")
