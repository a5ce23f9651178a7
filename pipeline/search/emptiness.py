"""Queries for a place with nobody in it.

CLIP does not understand absence: to it, a room with one person is a better "empty room" than the
same room with none. So what a person adds to the picture is counted against such a query.
"""

import re

_PLACES = (
    "auditorium|bar|beach|bench|bridge|cafe|chair|church|classroom|corridor|court|field|gym|hall"
    "|hallway|house|kitchen|lobby|office|park|pitch|platform|playground|pool|restaurant|road|room"
    "|scene|seat|shop|square|stadium|stage|staircase|station|store|street|studio|theatre|theater"
)
ASKS_FOR_NOBODY = re.compile(
    rf"^((an?|the) )?(empty|deserted|vacant) (\w+ )?({_PLACES})s?\b"
    rf"|\b({_PLACES})s? (is|are) (empty|deserted|vacant)\b"
    r"|\b(nobody|no[ -]one|no (people|persons?)|without (people|anyone|anybody))\b",
    re.IGNORECASE,
)
WITH_AND_WITHOUT = ("a person in an empty room", "an empty room")
PERSON_WEIGHT = 2.0  # how many times over a person counts against it
