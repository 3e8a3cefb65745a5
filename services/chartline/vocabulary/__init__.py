"""Clinical concepts with English and French names, and the matching of phrases to them."""

from chartline.vocabulary.concept import Concept
from chartline.vocabulary.lookup import Vocabulary, load_vocabulary
from chartline.vocabulary.wording import normalise

__all__ = ["Concept", "Vocabulary", "load_vocabulary", "normalise"]
