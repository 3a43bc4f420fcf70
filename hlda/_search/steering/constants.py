"""Every constant of steering, each with its reason. docs/steering.md explains the method."""

# Self-training.
PASSES = 3  # more gain little, and drift from what the seeds say
# Seeds join their name's words in every pass, as a prior. A few only point at a topic, and add
# little. A list of this weight, some 20 seeds, describes it, and adds as much as its documents do.
FULL_SEEDS = 5
PIN_SHARE = 0.25  # of the other documents: what the pinned ones together count as, at least
# Each name is smoothed with this share of the mean name's words, spread by this power of the terms'
# frequencies. Spread as the corpus is, a small name would predict the large ones' documents too.
SMOOTHING, FLATTENING = 0.3, 0.2
# A document's words are far from independent, so one of mean length counts as this many times the
# root of its length.
TEMPERING = 4.0
# A document leans to the names in its leaf and branch of the plain search, by these powers of their
# shares.
LEAF_POWER, BRANCH_POWER = 0.7, 0.25
LEAST_CHANCE = 0.01  # a name less likely than this learns nothing from the document

# What the names leave out.
# A name supports a node where its seeds and pins are this dense, beside where most of them lie.
SUPPORT = 0.55
BREADTH = 0.4  # of a branch: names that are each spread over this much of it take all of it
SEEDED = 0.2  # of a batch's new leaf: where this many hold its seeds, an empty name takes the leaf
