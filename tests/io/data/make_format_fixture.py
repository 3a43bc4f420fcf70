"""Write the fixture of the current model file format. Run it once for each new format version."""

from pathlib import Path

import pandas as pd

from hlda import HierarchicalLDA
from hlda._io.archive import VERSION

SUBJECTS = {"pets": "report cat dog kitten puppy ", "money": "report bond stock yield café "}

if __name__ == "__main__":
    texts = {f"{name}-{n}": words * (5 + n) for name, words in SUBJECTS.items() for n in range(8)}
    model = HierarchicalLDA(2, eta=(1, 0.1), random_state=0).fit(pd.Series(texts))
    leaves = model.predict(list(SUBJECTS.values()))
    model.set_labels(dict(zip(leaves, SUBJECTS, strict=True)))
    model.save(Path(__file__).with_name(f"format-{VERSION}.hlda"))
