"""A made-up corpus for the files that each release leaves behind. It must never change."""

import itertools

SUBJECTS = {
    "cards": ["card", "cards", "top up", "payment", "payments", "declined", "fee", "charged"],
    "pets": ["kitten", "kittens", "puppy", "café", "leash", "barking", "won't", "call back"],
    "code": ["C++", "compiler", "<b>linker</b>", "new_york", "5G", "builds", "bug", "ａｐｉ"],
}
TEXTS = [
    f"The report says: {' and '.join(words * 2)}. See ann@example.com"
    for terms in SUBJECTS.values()
    for words in itertools.islice(itertools.combinations(terms, 5), 0, 56, 3)
]
QUERIES = [
    "My CARDS were declined, so I won't top up",
    "kittens &amp; a puppy at the café",
    "<b>C++</b> builds in new_york on 5G, says ann@example.com",
    "",
]
LABELS = ["Pets" if row in (20, 21) else None for row in range(len(TEXTS))]
VECTORS = [[(row // 19 == k) + (row * (k + 2) % 7) / 50 for k in range(4)] for row in range(57)]
QUERY_VECTORS = [VECTORS[0], VECTORS[19], VECTORS[38], [0, 0, 0, 0]]
