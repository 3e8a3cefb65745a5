"""The English and French words that readers recognise, without case or accents."""

import re

# The columns that hold each field, best first: ours, OMOP's, MIMIC's, then those of common exports.
COLUMN_NAMES = {
    "patient_id": """patient_id person_id subject_id pat_id mrn patient_mrn ipp id_patient identifiant_patient
        n_patient patient""",
    "note_id": "note_id row_id document_id doc_id report_id id_note id_document identifiant_document n_document id",
    "created_at": """created_at note_datetime note_date charttime chartdate document_date date_document
        date_du_document date_of_service service_date creation_date date_de_creation date""",
    "text": "text note_text report_text document_text texte compte_rendu note",
    "source": "source",
    "language": "language langue",
    "version": "version",
    "updated_at": "updated_at",
    "status": "status statut",
    "replaces": "replaces",
    "confidentiality": "confidentiality confidentialite",
    "note_type": "note_type note_title category",
    "encounter_id": "encounter_id visit_occurrence_id hadm_id",
    "birth_date": "birth_date date_of_birth dob date_de_naissance date_naissance",
    "metadata": "metadata",
    "moved_from": "moved_from moved_from_patient_id moved_from_patient moved_from_mrn",
    "deleted": "deleted",
    # Some warehouses keep a note as many rows.
    "line": "line",
}
# Where the better column is empty, the other gives the day.
DATE_FALLBACKS = {"notedatetime": "notedate", "charttime": "chartdate"}


def _one_of(words: str) -> str:
    return f"(?:{'|'.join(words.split())})"


def _heading(keys: str, others: str) -> re.Pattern[str]:
    """Fits a name, without spaces or punctuation, that has one of the keys among any of the other words."""
    around = f"{_one_of(others)}{{0,4}}"
    return re.compile(around + _one_of(keys) + around)


_OF_A_NOTE = "notes? documents? doc report rpt result record row entry text txt clinical cr compterendu du de"
_OF_A_FLAG = f"{_OF_A_NOTE} is was est flag flg fl ind indicator yn c cd code name desc label level type niveau"
_STATUS = "status statut state etat"
_DELETED = """deleted? deletion del voided void retracted cancell?ed removed withdrawn inactive invalid invalidated
    obsolete erroneous iserror inerror errorflag enteredinerror supprimee? suppression suppr annulee? annulation"""
_CONFIDENTIAL = """confidential confidentiality confidentiel(?:le)? confidentialite sensitive sensitivity sensible
    sensibilite restricted restriction restreinte? private privacy privee? security sealed psychotherapy vip"""
_WHEN_OR_WHO = "at on date dt time datetime dttm timestamp ts instant by user userid le par"
_NUMBER = "number num nbr nr no n numero id index idx seq sequence order"

# Further names of a field's column. Every column that fits is read, except for `line`.
COLUMN_PATTERNS = {
    # A bare "state" is part of an address.
    "status": re.compile(
        "(?!state(?:code|cd|c|name)?$)" + _heading(_STATUS, f"{_OF_A_FLAG} completion availability signature").pattern
    ),
    "deleted": _heading(_DELETED, f"{_OF_A_FLAG} soft logical logique {_WHEN_OR_WHO}"),
    "confidentiality": _heading(_CONFIDENTIAL, f"{_OF_A_FLAG} access"),
    "line": re.compile(
        _heading("line ligne chunk fragment segment part partie", f"{_OF_A_NOTE} {_NUMBER}").pattern
        + "|(?:notetext|text|txt|blob)?seq(?:uence)?(?:number|num|nbr|no)?"
    ),
}
SAYS_STATUS = re.compile("status|statut|etat")
SAYS_WHO = re.compile("(?:by|par|user|userid)$")
# Here it is "no" that would take a note back.
SAYS_IN_USE = _heading("active actif valid", _OF_A_FLAG)
# Names that may be about the note, or about something else.
DOUBTFUL_COLUMNS = {
    "deleted": re.compile(f"delet|supprim|retract|voided|inerror|{SAYS_STATUS.pattern}|^{SAYS_IN_USE.pattern}$"),
    "confidentiality": re.compile("confidenti|sensitive|restrict|restreint|privacy|breaktheglass"),
}

_CURRENT = """current active final finalized finalised signed cosigned complete completed amended corrected addendum
    addended appended edited revised modified preliminary prelim draft pending pended unsigned incomplete inprogress
    dictated transcribed attested authenticated legallyauthenticated verified authverified available f au la av
    valide validee signe signee definitif provisoire brouillon encours actif modifie modifiee corrige corrigee"""
_RETRACTED = """retracted deleted cancelled canceled enteredinerror inerror error erroneous void voided removed
    withdrawn invalid obsolete wrongpatient annule annulee supprime supprimee retire retiree invalide errone erronee
    erreur"""
_NORMAL = "normal unrestricted usual standard public low moderate notsensitive notconfidential u l m normale"
_RESTRICTED = """restricted veryrestricted confidential sensitive private sealed secret high vip r v psy hiv eth
    restreint restreinte confidentiel confidentielle sensible prive"""
# What the words in those columns stand for, without spaces or punctuation.
STATUSES = dict.fromkeys(_CURRENT.split(), "current") | dict.fromkeys(_RETRACTED.split(), "retracted")
CONFIDENTIALITIES = dict.fromkeys(_NORMAL.split(), "normal") | dict.fromkeys(_RESTRICTED.split(), "restricted")

# What databases, R and pandas write for an empty cell.
NULLS = frozenset(("null", "\\n", "na", "n/a", "#n/a", "nan", "nat", "none", "-"))
