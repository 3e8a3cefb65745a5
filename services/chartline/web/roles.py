"""Which roles may call a route. A route that names none is refused to everyone."""

from collections.abc import Callable
from typing import Any, TypeVar

from fastapi import HTTPException, Request

from chartline.web.users import Role, User

Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])

# A reviewer must read what they review.
READING = (Role.READER, Role.REVIEWER)


def allow(*roles: Role) -> Callable[[Endpoint], Endpoint]:
    """Goes under a route's own decorator. Any one of the roles is enough."""

    def mark(endpoint: Endpoint) -> Endpoint:
        vars(endpoint)["roles"] = roles
        return endpoint

    return mark


def roles_of(endpoint: Callable[..., Any]) -> tuple[Role, ...]:
    return getattr(endpoint, "roles", ())


async def check_role(request: Request) -> None:
    """Runs before every route. The guard has set the user, to None on a public route."""
    if (user := request.scope["user"]) is not None:
        require(user, *roles_of(request.scope["endpoint"]))


def require(user: User, *roles: Role) -> None:
    """Raises a 403 unless the user has one of the roles."""
    if not user.rights.roles:
        raise HTTPException(403, "you are signed in, but none of your groups has a role here")
    if user.rights.roles.isdisjoint(roles):
        raise HTTPException(403, f"this needs the role {' or '.join(roles)}" if roles else "no role may do this")
