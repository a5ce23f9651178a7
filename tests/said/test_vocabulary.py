import numpy as np
from sentencepiece import SentencePieceProcessor

from videograph.models.sentences.vocabulary import Vocabulary

PARTS = (
    "the ;Internationalization ;l'élève ;ﬁ;Straße;  ;東京の天気;机器学习;Привет;한국어;"
    "ภาษาไทย;42;,;\u200b;\U0001f600;\U00013000;\u2460;e\u0301;<s>;<unk>;\x00;\n;zz;q"
)


def test_a_few_pieces_divide_a_text_as_the_whole_vocabulary_does(encoder):
    model = encoder._folder / "sentencepiece.bpe.model"
    whole, random = SentencePieceProcessor(str(model)), np.random.default_rng(0)
    parts = PARTS.split(";")
    for count in random.integers(0, 9, 100):
        text = "".join(parts[number] for number in random.integers(len(parts), size=count))
        vocabulary = Vocabulary(model, encoder.identity)
        (tokens,) = vocabulary.tokens([text])
        assert [token.number for token in tokens] == whole.encode(text), text
        assert [token.log_chance for token in tokens] == whole.get_score(whole.encode(text))
    assert "_whole" not in vars(vocabulary)
