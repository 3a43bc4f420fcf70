// What a leaf's documents have in common, by TF-IDF. It follows the edits, which the model's words do not.

const PROFILE_WORDS = 40;
const sums = new Float64Array(words.length); // all zero between calls
const typicalRank = new Float32Array(allRows.length); // from 0 to 1, within the row's leaf

const inverseFrequency = once(() => {
  const counts = new Float64Array(words.length);
  for (const row of allRows) for (const word of termsOf(row)) counts[word]++;
  return counts.map((count) => Math.log((allRows.length + 1) / (count || 1)));
});

function withUnitLength(pairs) {
  const length = Math.hypot(...pairs.map(([, weight]) => weight)) || 1;
  return pairs.map(([word, weight]) => [word, weight / length]);
}

/**
 * The leaf's `centre`, as [word, weight] pairs, and its `cohesion`: the mean cosine between two of
 * its texts, without the leading word, since a leaf that formed round one word has no subject.
 * It also fills `typicalRank` for the leaf's rows.
 */
function profileOf(leaf) {
  if (leaf.profile) return leaf.profile;
  const idf = inverseFrequency();
  const texts = leaf.rows
    .filter((row) => !isCopy(row))
    .map((row) => {
      const terms = termsOf(row);
      return { row, terms, norm: Math.sqrt(terms.reduce((sum, word) => sum + idf[word] ** 2, 0)) };
    });
  const used = [];
  for (const { terms, norm } of texts) {
    for (const word of terms) {
      if (!sums[word]) used.push(word);
      sums[word] += idf[word] / norm;
    }
  }
  const best = used.sort((a, b) => sums[b] - sums[a]).slice(0, PROFILE_WORDS);
  const centre = documents?.levels ? best.map((word) => [word, sums[word]]) : rankedWords(leaf, "probability");
  const usualLength = texts.map(({ terms }) => terms.length).sort((a, b) => a - b)[texts.length >> 1];
  let shared = 0;
  for (const text of texts) {
    let likeness = 0; // the sum of its cosines to the others
    for (const word of text.terms) {
      const weight = idf[word] / text.norm;
      likeness += weight * (sums[word] - weight);
      if (word !== best[0]) shared += weight * (sums[word] - weight);
    }
    // A text of one or two of the topic's words is as like it as any, but says nothing.
    text.score = likeness * Math.min(1, text.terms.length / usualLength) * (probabilityOf(text.row) ?? 1) || 0;
  }
  for (const word of used) sums[word] = 0;

  texts.sort((a, b) => b.score - a.score || documents.probability[b.row] - documents.probability[a.row]);
  for (const row of leaf.rows) typicalRank[row] = 1;
  texts.forEach(({ row, score }, i) => {
    const hasSameWords = score > 0 && score === texts[i - 1]?.score;
    if (!hasSameWords) typicalRank[row] = (i + 0.5) / texts.length;
  });
  const cohesion = documents?.levels && texts.length > 1 ? shared / texts.length / (texts.length - 1) : null;
  return (leaf.profile = { centre: withUnitLength(centre.slice(0, PROFILE_WORDS)), cohesion });
}

/** A key to sort by. A branch takes its leaves' best texts in turn, more often from the large ones. */
function typicalKey(row) {
  profileOf(topicOfRow[row]);
  return typicalRank[row] + (topicOfRow[row].isOther ? 1 : 0);
}

/** Each pair of `leaves` whose centres have at least this cosine, the most alike first. */
function similarPairs(leaves, least) {
  const [usersOf, pairs] = [new Map(), []];
  for (const leaf of leaves) {
    const cosines = new Map();
    for (const [word, weight] of profileOf(leaf).centre) {
      if (!usersOf.has(word)) usersOf.set(word, []);
      for (const [other, its] of usersOf.get(word)) cosines.set(other, (cosines.get(other) ?? 0) + weight * its);
      usersOf.get(word).push([leaf, weight]);
    }
    for (const [other, cosine] of cosines) if (cosine >= least) pairs.push({ topics: [other, leaf], cosine });
  }
  return pairs.sort((a, b) => b.cosine - a.cosine);
}
