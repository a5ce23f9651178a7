"""The page asks how its jobs are going, and cancels them."""

from typing import Any

from videograph.tasks.web.routing import Call, route


def list_jobs(call: Call) -> Any:
    return {"jobs": [job.as_document() for job in call.site.jobs.all()]}


def cancel_job(call: Call) -> Any:
    job = call.site.jobs.get(call.path["id"])
    job.cancel()
    return job.as_document()


ROUTES = [route("GET", "/api/jobs", list_jobs), route("POST", "/api/jobs/{id}/cancel", cancel_job)]
