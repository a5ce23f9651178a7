"""Correcting a summary, collecting a reel, and exporting either."""

from starlette.routing import Route

ROUTES: list[Route] = []
