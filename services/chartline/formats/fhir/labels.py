"""What a resource's security labels say of its confidentiality."""

from chartline.formats.fhir.paths import Resource, objects_at, text_at

# HL7's codes of confidentiality, and the words that senders put in their place.
_NORMAL = {"U", "L", "M", "N", "NORMAL", "UNRESTRICTED"}
# Its codes of confidentiality, of sensitivity, and of the laws that forbid sharing. They count in any system.
_RESTRICTED = frozenset(
    """R V ETH ETHUD OPIOIDUD SUD BH MH COGN DVD EMOTDIS PSY PSYTHPN HIV STD SDV SEX GDIS SCA SICKLE MST SPI TBOO PRS
    ADOL CEL VIP VIO DIA DEMO DRGIS EMP EMPL GENDER LOCIS PDS PHY PREGNANT SOCIAL SSP B 42CFRPART2 TITLE38SECTION7332
    HIPAAPSYNOTES HIPAASELFPAY""".split()
)
# Those of HL7's ActCode that only say how a resource is to be handled. Any other code of that system restricts.
_HANDLING = frozenset(
    """ANONY AOD AUDIT AUDTR CPLYCC CPLYCD CPLYJPP CPLYOPP CPLYOSP CPLYPOL DEID DELAU ENCRYPT ENCRYPTR ENCRYPTT ENCRYPTU
    MINEC PERSISTLABEL PRIVMARK PSEUD NOREUSE NORELINK OPTIN HIPAANOPP""".split()
)
# The systems of labels about integrity and about the purpose of use.
_HARMLESS_SYSTEMS = ("ObservationValue", "ActReason", "2.16.840.1.113883.5.1063", "2.16.840.1.113883.5.8")
_ACT_CODES = ("ActCode", "2.16.840.1.113883.5.4")

UNKNOWN_LABEL = "a security label is not one of HL7's, so the note is stored as restricted"


def confidentiality_of(resource: Resource) -> tuple[str, bool]:
    """`restricted`, `normal`, or empty if no label says; and whether an unknown label is what restricts it.

    Servers fill `meta.security` with their own access tags, so there an unknown label says nothing.
    """
    tags = {_meaning(coding) for coding in objects_at(resource, "meta.security")} - {"unknown"}
    labels = set()
    for label in objects_at(resource, "securityLabel"):
        meanings = {_meaning(coding) for coding in objects_at(label, "coding") or [{"code": text_at(label, "text")}]}
        # The codings of one label translate one another.
        labels |= meanings - {"unknown"} or meanings
    if "restricted" in tags | labels:
        return "restricted", False
    if "unknown" in labels:
        return "restricted", True
    return "normal" if "normal" in tags | labels else "", False


def _meaning(coding: Resource) -> str:
    code, system = text_at(coding, "code").upper(), text_at(coding, "system")
    if not code or system.endswith(_HARMLESS_SYSTEMS) or code in _HANDLING:
        return ""
    if code in _RESTRICTED or (system.endswith(_ACT_CODES) and code not in _NORMAL):
        return "restricted"
    return "normal" if code in _NORMAL else "unknown"
