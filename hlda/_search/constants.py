"""Every constant of the search, each with its reason. docs/model.md explains the objective."""

# The weight of the size prior. A document counts in one leaf only, which overstates what it costs
# to say where an ambiguous one sits.
SIZE_PRIOR = 0.8
# What a leaf costs: a share of what all the leaves predict. Real text has structure at every
# scale, so this sets the resolution of the map.
COST_OF_GAIN = 0.001
COST_IN_DOCUMENTS = 1.5  # of average gain, on top: two documents can always be made to agree
COST_A_WORD = 1 / 1750  # at least, since what a search finds in noise grows with the words
# A reader gains least from a leaf that is like another, so a merge saves the cost times the pair's
# cosine over this one. The multiple is bounded, or noise would stay and merges would snowball.
USUAL_CLOSENESS, CHEAPEST, DEAREST = 0.3, 0.5, 3.0
# A new leaf repeats a known one if they are this much closer than known ones are to their closest.
# At twice that, it pays back this many times what a high resolution took off its cost.
REPEAT, REPAID = 1.4, 3.0
# The margin of a best leaf over the next is narrow below these nats, plus this share of the
# average gain. In real text a tenth or more are. With fewer, the leaves are the data's own, and the
# costs fall towards 0. In a sample they also fall with its share of the corpus.
CLEAR_MARGIN, CLEAR_SHARE, NARROW_SHARES = 2.0, 0.08, (0.04, 0.12)
# They fall only as far as there are more subjects than this, since noise is found within each.
FULL_PRICE_LEAVES = 16
# A leaf needs a document for each 200 in the corpus, up to 3: a pair is mostly two near-copies.
FEWEST_DOCUMENTS, ONE_DOCUMENT_IN = 3, 200
FINE_RESOLUTION = 4  # past it that number falls, or finer cuts would leave fewer leaves
# For there to be a tree, the leaves must gain these nats a word, on top of this multiple of what
# they gain in the same words shuffled. Both gains vary by chance.
LEAST_GAIN, OVER_NOISE = 0.02, 1.5
# Noise gains where the few documents with a term can share a leaf: up to about the mean
# of 1 / (document frequency)². Above this multiple of it, the shuffled words need no search.
MOST_NOISE = 1.5
N_TESTED = 3000  # documents, which measure that gain closely enough

# What a branch is worth. Cosines weigh excess counts to this power, so no one term decides.
EXCESS_POWER = 0.8
ALL_WORDS = 0.4  # the share of a cosine that comes from all the words, not only the excess
# Affinity is relative to that of a leaf's closest few, so tight fields and loose ones compare.
N_CLOSEST = 6
LEAST_CLOSENESS = 0.04  # of those few; below it they are close by chance
LEAST_AFFINITY = 0.16  # that two leaves need to gain from sharing a branch
STRAY = 0.25  # of the typical document's branch; a smaller one joins its closest
# Branches are clean when the gap below them is this many standard deviations of the distances
# across them, and is not tiny, since a few distances may agree by chance.
CLEAN_GAP, LEAST_GAP = 3.0, 0.04
LARGEST_BLOCK = 0.95  # past this share of the documents, the rest are outliers and no branch
BRANCH_WEIGHT = 4.0  # of a branch's gain beside its leaf's, in the last assignment
BRANCH_MARGIN = 0.5  # nats by which a branch may trail the best unheeded: a few words can mislead

# The proposals. These change what is tried, and how fast.
ROUNDS = 2  # of splitting and merging; more would mostly fit noise
PASSES, LAST_PASSES = 4, 2  # of moving documents, after a split and after other moves
N_NEIGHBOURS = 12  # or the root of the number of documents, so that they are of one subject
PULL = 4.0  # nats by which they draw a document to their leaves, which decides for a very short one
LOUVAIN_RESOLUTION = (
    1.5  # of the graph's communities: too many, since merging them is the easier step
)
MOST_LOUVAIN_RESOLUTION = 4.0  # at any resolution, since past it they break into single documents
N_PARTNERS = 6  # the closest leaves that each is tried with
TERMS_A_LEAF = 200  # its most excess, which tell those leaves
# Merges weigh the size prior so. They cannot see that an ambiguous document suits both
# leaves, and at full weight they would snowball on a few hundred short texts.
MERGE_SIZE_PRIOR = 0.2
# The graph links documents by their rarest terms, and a term links only the documents in which it
# weighs most, so its cost is linear. Embeddings are compared within blocks for the same reason.
TERMS_A_DOCUMENT = 32
GRAPH_ENTRIES = 150_000  # at least: in a small corpus the rarest terms are shared by chance
DOCUMENTS_A_TERM = 300
VECTOR_BLOCK = 2048

# The documents that are searched. Past these the shape hardly changes, and the rest are placed.
SAMPLE_DOCUMENTS = 30_000
SAMPLE_ENTRIES = 4_000_000
MISFITS = 0.2  # of a sample's size: the worst predicted of the rest, searched for rare subjects
SCORE_CELLS = 500_000  # (documents, leaves) scores a thread holds; it bounds the wait for Ctrl-C
CELLS_AN_ENTRY = 5  # that take as long to score
