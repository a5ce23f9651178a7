"""Image-text encoders. Everything that is particular to one is in its spec."""

from dataclasses import dataclass

from videograph.models.runtime.store import HubModel


@dataclass(frozen=True)
class SimilarityScale:
    """Where an encoder's cosines lie. Code that compares vectors counts in these units."""

    match: float  # the usual cosine of a picture and a text that describes it
    match_spread: float  # how much that varies from one picture to the next
    distance: float  # the usual 1 - cosine of two different pictures of a video, or of two names


@dataclass(frozen=True)
class EncoderSpec:
    name: str
    source: HubModel  # in open_clip's layout
    width: int  # of the vectors that pictures and texts share
    side: int  # pixels; the whole frame is squashed to this square
    max_tokens: int  # of a text, between its start and end tokens
    name_prompt: str  # turns an object's name into a text
    query_prompts: tuple[str, ...]  # a query's vectors under these are averaged
    patch_layers: tuple[int, ...]  # of the picture tower, from 1, that the patch detector reads
    scale: SimilarityScale

    @property
    def identity(self) -> str:
        """Checkpoints record it, and are refused with any other."""
        return f"{self.source.identity}, squashed to {self.side}"


CLIP_VIT_B32 = EncoderSpec(
    name="clip",
    source=HubModel(
        "timm/vit_base_patch32_clip_224.openai",
        "a6f597a30f7b82c51704746581f9a4e41421e878",
        ("open_clip_config.json", "tokenizer.json", "open_clip_model.safetensors"),
    ),
    width=512,
    side=224,
    max_tokens=75,
    name_prompt="a photo of a {}",
    query_prompts=("a photo of {}", "a video of {}"),
    patch_layers=(4, 8, 11),
    scale=SimilarityScale(match=0.23, match_spread=0.04, distance=0.2),
)

# The one in use. Every shipped checkpoint was trained on it.
ENCODER = CLIP_VIT_B32
