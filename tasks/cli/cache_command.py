"""`videograph cache`: the cache's size by stage, and pruning."""

from collections import Counter
from pathlib import Path

from videograph.data.cache.eviction import cached_files, format_size, parse_age, parse_size, prune
from videograph.pipeline.options import DEFAULT_CACHE


def cache_command(cache: str = "", max_size: str = "", older_than: str = "") -> str:
    folder = Path(cache or DEFAULT_CACHE)
    lines = [str(folder)]
    if max_size or older_than:
        size = parse_size(max_size, "--max-size") if max_size else float("inf")
        age = parse_age(older_than, "--older-than") if older_than else float("inf")
        lines.append(f"Freed {format_size(prune(folder, size, age))}.")
    sizes: Counter[str] = Counter()
    counts: Counter[str] = Counter()
    for file in cached_files(folder):
        sizes[file.stage] += file.size
        counts[file.stage] += 1
    rows = [(stage, size, counts[stage]) for stage, size in sizes.most_common()]
    rows.append(("total", sizes.total(), counts.total()))
    lines += [f"{stage:12}{format_size(size):>10}{count:>8} files" for stage, size, count in rows]
    return "\n".join(lines)
