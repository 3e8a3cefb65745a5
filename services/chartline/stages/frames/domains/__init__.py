"""A folder for each frame domain that has code of its own, named as its schema is. Any other needs only a schema."""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from chartline.stages.frames.domains.domain import Domain


@cache
def domain_named(name: str) -> Domain:
    """The `DOMAIN` of the folder with this name, or one that adds nothing if there is no such folder."""
    if name not in {module.name for module in iter_modules(__path__) if module.ispkg}:
        return Domain()
    domain: Domain = import_module(f"{__name__}.{name}").DOMAIN
    return domain
