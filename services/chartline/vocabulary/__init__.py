"""Clinical concepts with their names in each language, and the matching of phrases to them."""

from chartline.vocabulary.concept import Concept
from chartline.vocabulary.lookup import Vocabulary, has_local_files, load_vocabulary
from chartline.vocabulary.wording import normalise

__all__ = ["Concept", "Vocabulary", "has_local_files", "load_vocabulary", "normalise"]
