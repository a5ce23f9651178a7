"""What both commands tell the user: notices on standard error, and outcomes on standard output."""

import sys

import luigi

from videograph.tasks.progress import Estimate, Lines
from videograph.tasks.requests.base import FOLDER_PROGRESS, NOTICE, Request
from videograph.tasks.running import is_muted
from videograph.tasks.stages.base import AnalysisTask


def print_notices() -> None:
    Request.event_handler(NOTICE)(lambda notice: print(notice, file=sys.stderr))


def print_outcome(request: Request, succeeded: bool = True) -> None:
    if (succeeded or request.has_partial_outcome) and (outcome := request.outcome()):
        print(outcome, flush=True)


def report_through_events() -> None:
    """For the `luigi` command, where we have no code before or after the run."""
    estimate, lines = Estimate(), Lines()
    print_notices()

    @AnalysisTask.event_handler(luigi.Event.PROCESSING_TIME)
    def print_time(task: AnalysisTask, seconds: float) -> None:
        if task.activity and not is_muted.get():
            print(f"{task.activity}: {seconds:.1f} s", file=sys.stderr)

    @Request.event_handler(FOLDER_PROGRESS)
    def print_progress(request: Request, line: str, share: float) -> None:
        estimate.expect(request)
        estimate.advance(request, share)
        lines.show(line, estimate)

    def conclude(request: Request, error: BaseException | None = None) -> None:
        print_outcome(request, succeeded=error is None)
        if request.has_started:
            request.trim_cache()

    Request.event_handler(luigi.Event.DEPENDENCY_PRESENT)(print_outcome)
    Request.event_handler(luigi.Event.SUCCESS)(conclude)
    Request.event_handler(luigi.Event.FAILURE)(conclude)
