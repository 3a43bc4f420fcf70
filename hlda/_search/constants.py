"""Every constant of the search, each with its reason. docs/model.md states the search."""

# The neighbour graph. It links documents by their rarest terms, and a term links only the documents
# in which it weighs most, so its cost is linear. Embeddings are compared in blocks for that reason.
N_NEIGHBOURS = 12
TERMS_A_DOCUMENT, GRAPH_ENTRIES = 32, 150_000  # the larger applies: rare terms meet by chance
DOCUMENTS_A_TERM = 300
VECTOR_BLOCK = 2048
PULL = 4.0  # nats by which its neighbours draw a document, which decides for a very short one

# The subsamples. Each holds half of the documents, or up to three quarters to have this many.
N_SUBSAMPLES, SUBSAMPLE_DOCUMENTS = 8, 2500
# Louvain's resolution, which gives too many leaves, since merging is the easier step. It is lower
# in a small subsample, whose communities would break into single documents.
LOUVAIN_RESOLUTION, DOCUMENTS_A_RESOLUTION = 25, 40
SAME_LEAF = 0.35  # the mean cosine of their documents, for leaves of several subsamples to be one
RECURRENCES = 3  # the subsamples that must agree on a document for it to found a leaf
SIGNIFICANCE = 2.0  # standard errors by which held-out documents must beat shuffled ones

# What a leaf costs, in nats. Real text has structure at every scale, so this sets the tree's.
COST_A_WORD = 0.0004  # of the corpus
COST_IN_DOCUMENTS = 0.5  # a word of an average one: two long documents can always be made to agree
# Leaves that gain no more than their entropy over this share are phrases. They cost this much more
# a document, and that and the size prior fall by this power as leaves gain more.
PHRASE_SHARE, COST_OF_PHRASES, PHRASE_POWER = 0.95, 0.008, 3
LEAST_PRIOR = 0.2  # of the size prior's weight, or a subject would stay split by chance
CREDIT = 12.0  # off the cost, by the root of that weight: a few short texts understate their leaf
RELATED = 0.12  # the cosine that leaves need to merge, or one leaf would gather all the vague ones
FEWEST_DOCUMENTS = 3  # of a final leaf: a pair is mostly two near-copies

# The branches.
BRANCH_RESOLUTIONS = 0.9, 1.15, 1.45, 1.8  # of their modularity: a cut at only one is often chance
N_CLOSEST = 6  # leaves, whose mean affinity with a leaf is the unit of its links
LEAST_CLOSENESS = 0.04  # of that mean: below it, they are close by chance
SAME_BRANCH = 0.25  # the mean cosine of the branches that subsamples give leaves, to share one
CLEAN_GAP, LEAST_GAP = 4.0, 0.04  # in errors of the dendrogram, and at least, for an exact level
BRANCH_WEIGHT = 4.0  # of a branch's gain beside its leaf's: it has seen more words

# The documents that are searched. Past these the shape hardly changes, and the rest are placed.
SAMPLE_DOCUMENTS, SAMPLE_ENTRIES = 30_000, 4_000_000
GROWTH = 0.2  # the power by which the resolution rises with the corpus, past the sample
MISFITS = 0.2  # of a sample's size: the worst predicted of the rest, searched for rare subjects
SCORE_CELLS = 250_000  # (documents, leaves) scores that a thread holds at once
