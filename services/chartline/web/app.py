"""Puts the routes, the guard and the viewer's files together."""

from importlib.metadata import version

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Response
from fastapi.security import HTTPBearer

from chartline.records.errors import ChartlineError
from chartline.web import (
    admin_routes,
    cohort_routes,
    decision_routes,
    intake,
    patient_routes,
    sample_routes,
    search_routes,
)
from chartline.web.access import Access
from chartline.web.context import Backend, Services
from chartline.web.errors import answer_failures, documented
from chartline.web.export import STATIC
from chartline.web.guard import Guard
from chartline.web.metrics import Metrics
from chartline.web.refusals import Refusals
from chartline.web.roles import check_role
from chartline.web.sign_in_routes import sign_in_router

_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".html": "text/html"}


def create_app(backend: Backend, access: Access) -> FastAPI:
    app = FastAPI(
        title="Chartline",
        version=version("chartline"),
        summary="One timeline for each patient, with its evidence.",
        # FastAPI's own pages of documentation load their scripts from another site.
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        dependencies=[Depends(check_role)],
    )
    app.state.services, app.state.metrics = Services(backend), Metrics()
    app.add_middleware(Guard, access=access, refusals=Refusals(app.state.services.log), metrics=app.state.metrics)
    answer_failures(app)
    # This only describes the token in OpenAPI. The guard checks it.
    token = Depends(HTTPBearer(auto_error=False))
    timeline = patient_routes.timeline_router(backend.downloads)
    routers = (
        search_routes.router,
        cohort_routes.router,
        sample_routes.router,
        patient_routes.router,
        timeline,
        decision_routes.router,
        intake.router,
    )
    for router in (*routers, admin_routes.router):
        app.include_router(router, dependencies=[token], responses=documented(400, 401, 403, 422, 503))
    app.include_router(_public_router(backend), responses=documented(503))
    app.include_router(sign_in_router(access))
    return app


def _public_router(backend: Backend) -> APIRouter:
    router = APIRouter(tags=["server"])
    files = {path.name: path for path in STATIC.iterdir() if path.suffix in _MEDIA_TYPES}

    @router.get("/healthz")
    async def alive() -> dict[str, str]:
        return {"status": "ok"}

    @router.get("/readyz")
    def ready() -> dict[str, str]:
        """Whether the database answers."""
        try:
            backend.store.ping()
        except ChartlineError:
            # Anyone may ask, so the database is not named.
            raise HTTPException(503, "the database does not answer") from None
        return {"status": "ok"}

    @router.get("/static/{name}", include_in_schema=False)
    async def static(name: str) -> Response:
        if name not in files:
            raise HTTPException(404, "the viewer has no such file")
        return Response(files[name].read_bytes(), media_type=_MEDIA_TYPES[files[name].suffix])

    @router.get("/", include_in_schema=False)
    async def viewer() -> Response:
        return await static("index.html")

    return router
