import random

import pytest

from videograph.data.errors import InputError
from videograph.data.length import Length


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("15%", 1500),
        (" 2.5 % ", 250),
        ("30s", 30),
        ("30 S", 30),
        ("2m", 120),
        ("1.5min", 90),
        ("1m30s", 90),
        ("1:30", 90),
        ("1:02:03.5", 3723.5),
        ("100%", 10_000),
        ("9h", 10_000),
    ],
)
def test_lengths(text, seconds):
    assert Length.parse(text).budget_seconds(10_000) == pytest.approx(seconds)


@pytest.mark.parametrize(
    "text", ["", "30", "0s", "0%", "101%", "-5s", "1:75", "1:75:00", "nan%", "1e3s", "1,5m", "s"]
)
def test_bad_lengths_name_the_value_and_the_forms(text):
    with pytest.raises(InputError, match="such as 30s") as caught:
        Length.parse(text)
    assert repr(text) in str(caught.value)


def test_any_text_is_a_positive_length_or_refused():
    generator = random.Random(0)
    accepted = 0
    for _ in range(5000):
        text = "".join(generator.choices("0159.:%smh -", k=generator.randint(0, 6)))
        try:
            assert 0 < Length.parse(text).budget_seconds(60) <= 60
            accepted += 1
        except InputError:
            pass
    assert accepted > 100
