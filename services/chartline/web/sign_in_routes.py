"""The public routes by which the viewer signs a user in."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, HTTPException, Request
from pydantic import BaseModel, Field

from chartline.web.access import Access
from chartline.web.errors import documented
from chartline.web.provider import RefusedTokenError
from chartline.web.sign_on import SignOn

_Text = Annotated[str, Field(max_length=8000, pattern="^[ -~]*$")]


@dataclass(frozen=True, slots=True)
class Methods:
    token: bool
    single_sign_on: bool


class Start(BaseModel):
    redirect_uri: _Text = Field(description="The viewer's address, as it is registered with the provider.")


class Finish(BaseModel):
    attempt: _Text
    code: _Text
    state: _Text


def sign_in_router(access: Access) -> APIRouter:
    router = APIRouter(prefix="/sign-in", tags=["server"], responses=documented(400, 401, 403, 404, 413, 422, 503))

    def sign_on() -> SignOn:
        if access.sign_on is None:
            raise HTTPException(404, "this server has no single sign-on")
        return access.sign_on

    @router.get("")
    async def sign_in_methods() -> Methods:
        return Methods(bool(access.tokens), access.sign_on is not None)

    @router.post("/start")
    def start_sign_in(body: Start) -> dict[str, str]:
        """The `url` of the provider's page, and the `attempt` to bring back."""
        url, attempt = sign_on().start(body.redirect_uri)
        return {"url": url, "attempt": attempt}

    @router.post("/finish")
    def finish_sign_in(body: Finish, request: Request) -> dict[str, str]:
        """A `token` for the provider's code."""
        try:
            token = sign_on().finish(body.attempt, body.code, body.state)
            user = sign_on().user(token)
        except RefusedTokenError as error:
            raise HTTPException(401, f"the sign-in is refused: {error}") from None
        request.app.state.services.log.record(
            user.name, request.client.host if request.client else "", "sign in", [None]
        )
        return {"token": token}

    @router.get("/end")
    def end_sign_in() -> dict[str, str | None]:
        """The `url` of the provider's page for signing out, if it has one."""
        return {"url": sign_on().provider.sign_out_url()}

    return router
