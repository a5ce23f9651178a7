"""The Luigi tasks and the front ends.

An install also offers this file as the package `tasks`, so that `luigi --module tasks` works.
Under that name it has everything that `videograph` has.
"""

from typing import TYPE_CHECKING

import videograph

if TYPE_CHECKING:
    from videograph import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        return getattr(videograph, name)
