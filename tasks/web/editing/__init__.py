"""Correcting a summary, collecting a reel, and exporting either."""

from videograph.tasks.web.editing import reel_routes, summary_routes

ROUTES = [*summary_routes.ROUTES, *reel_routes.ROUTES]
