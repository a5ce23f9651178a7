"""The routes that list and search the videos."""

from typing import Any

from videograph.tasks.web.routing import Call, route


def list_videos(call: Call) -> Any:
    paths = call.site.videos.paths
    return {"videos": [{"id": content, "name": path.name} for content, path in paths.items()]}


ROUTES = [route("GET", "/api/videos", list_videos)]
