"""The time to count a corpus's terms, against another checkout of hlda.

    python benchmarks/terms.py news.jsonl.gz --baseline ../other-checkout

Each run is a new process, so that reading the lemma dictionary is counted. Times are CPU seconds.
"""

import argparse
import gzip
import json
import os
import subprocess
import sys
import time
from pathlib import Path

BATCH = 2000


def measure(corpus):
    from hlda.text import make_vectorizer

    with (gzip.open if corpus.endswith(".gz") else open)(corpus, "rt", encoding="utf-8") as lines:
        texts = [json.loads(line)["text"] for line in lines]
    vectorizer, start = make_vectorizer(), time.process_time()
    vectorizer.fit_transform(texts)
    fitted = time.process_time()
    for row in range(0, len(texts), BATCH):
        vectorizer.transform(texts[row : row + BATCH])
    return {"fit": fitted - start, "batches": time.process_time() - fitted}


def run(corpus, checkout):
    command = [sys.executable, __file__, corpus]
    return json.loads(subprocess.check_output(command, env={**os.environ, "PYTHONPATH": checkout}))


def compare(corpus, baseline, repeats):
    ours = str(Path(__file__).resolve().parent.parent)
    pairs = [(run(corpus, ours), run(corpus, baseline)) for _ in range(repeats)]
    result = {"corpus": Path(corpus).name}
    for step in pairs[0][0]:
        now, before = (min(times[step] for times in side) for side in zip(*pairs, strict=True))
        result[step] = {"seconds": round(now, 2), "times_as_fast": round(before / now, 2)}
    return result


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--baseline", help="a folder that holds a built hlda package")
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    if given.baseline:
        print(json.dumps(compare(given.corpus, given.baseline, given.repeats)))
    else:
        print(json.dumps(measure(given.corpus)))
