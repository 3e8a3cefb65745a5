"""The English and French words that readers recognise, without case or accents."""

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
    # MIMIC-III marks a note that was entered in error.
    "is_error": "iserror",
    # Some warehouses keep a note as many rows.
    "line": "line line_number note_line",
}
# Where the better column is empty, the other gives the day.
DATE_FALLBACKS = {"notedatetime": "notedate", "charttime": "chartdate"}

_CURRENT = """current active final signed completed amended corrected addendum preliminary draft authenticated verified
    authverified modified valide validee signe signee definitif"""
_RETRACTED = "retracted deleted cancelled canceled enteredinerror inerror annule annulee supprime supprimee"
_NORMAL = "normal n unrestricted normale"
_RESTRICTED = "restricted r v veryrestricted confidential sensitive restreint confidentiel sensible"
# What the words of a table's column stand for, without spaces or punctuation.
MEANINGS = {
    "status": dict.fromkeys(_CURRENT.split(), "current") | dict.fromkeys(_RETRACTED.split(), "retracted"),
    "confidentiality": dict.fromkeys(_NORMAL.split(), "normal") | dict.fromkeys(_RESTRICTED.split(), "restricted"),
}

# What databases, R and pandas write for an empty cell.
NULLS = frozenset(("null", "\\n", "na", "n/a", "#n/a", "nan", "nat", "none", "-"))
