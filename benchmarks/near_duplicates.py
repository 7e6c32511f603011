"""Time and recall of the near-duplicate search: `python benchmarks/near_duplicates.py`.

Texts are 20 to 40 words drawn by Zipf's law from 20,000. One in a hundred is a planted copy of
another with one word replaced, so any other grouped text is a false find.
"""

import random
import time
from itertools import accumulate

from shipworthy.workflows.duplicates import near_duplicates

WORDS = [f"w{number}" for number in range(20_000)]
WEIGHTS = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
TEMPLATE = " ".join(f"t{number}" for number in range(60))


def corpus(size, template):
    draw, planted = random.Random(size), size // 100
    texts = [draw.choices(WORDS, cum_weights=WEIGHTS, k=draw.randint(20, 40)) for _ in range(size)]
    pairs = [(place, size - 1 - place) for place in range(planted)]
    for original, copy in pairs:
        texts[copy] = texts[original].copy()
        texts[copy][draw.randrange(len(texts[copy]))] = "changed"
    return [f"{template} {' '.join(text)}" for text in texts], pairs


def main():
    print("| Texts | Shared template | Seconds | Planted pairs found | False finds |")
    print("|---:|---|---:|---:|---:|")
    for template in ("", TEMPLATE):
        for size in (10_000, 100_000):
            texts, pairs = corpus(size, template)
            started = time.process_time()
            groups = set(map(tuple, near_duplicates(texts)))
            seconds = time.process_time() - started
            found, false = len(groups & set(pairs)), len(groups - set(pairs))
            shared = "60 words" if template else "none"
            print(
                f"| {size:,} | {shared} | {seconds:.1f} | {found:,} of {len(pairs):,} | {false} |"
            )


if __name__ == "__main__":
    main()
