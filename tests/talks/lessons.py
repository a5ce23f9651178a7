"""Small made-up talks."""

import numpy as np

from videograph.data.records.speech import Transcript

SUBJECTS = (
    ("sourdough", "flour", "oven", "yeast", "crust"),
    ("telescope", "galaxy", "orbit", "comet", "nebula"),
    ("mortgage", "loan", "bank", "deposit", "inflation"),
)
CHATTER = ("Okay.", "Yeah, I guess so.", "Can you hear me?", "Right, let me see.", "Oh, sorry.")


def spoken(sentences, language=""):
    """At three words a second, with a short pause after each sentence."""
    seconds = np.array([max(len(text.split()), len(text) / 6) / 3 for text in sentences])
    ends = np.cumsum(seconds + 0.4)
    return Transcript(list(sentences), ends - seconds, ends, np.zeros((0, 2)), language)


def lesson(random, lengths=(20, 20, 20)):
    """Sentences on each subject in turn. Every second one is chatter."""
    sentences = []
    for words, length in zip(SUBJECTS, lengths, strict=False):
        for _ in range(length):
            first, second, third = random.choice(words, 3, replace=False)
            sentences.append(f"The {first} depends on the {second}, so we always need a {third}.")
            sentences.append(str(random.choice(CHATTER)))
    return sentences
