// What Python wrote into the page. A document is its row, and a word is its position in `words`.
//
// key        names this model in the browser's storage
// topics     by id: parent, size, and either `hidden` or label, custom, colour, nWords, and the
//            [word, weight] pairs `probability` and `distinctive`
// forms      by word, the other ways that it was written; `stopWords` were left out
// documents  null, or by row: leaf, probability and perhaps ids; `wordless` lists rows and
//            `typical` has rows by topic. With text, also:
//              texts   a string, or the earlier row that has the same text
//              levels  for each word, (its position - the last word's) * depth + its level
//              cut     the rows whose text is cut, under `budget` {length, mb, neededMb}
// columns    name, distinct `values`, and `codes` into them by row. Dates and numbers also have
//            `groups` in order, and `groupOf` each value (-1 for none). Dates alone have `breaks`:
//            the periods that come after a stretch with no documents

const data = JSON.parse(byId("data").textContent);
byId("data").remove();
const { topics, words, documents, columns } = data;
const root = topics[0];
const allRows = Array.from(documents?.leaf ?? [], (_, row) => row);
const wordless = new Set(documents?.wordless);
const cutRows = new Set(documents?.cut);

for (const [id, topic] of topics.entries()) {
  const above = topics[topic.parent];
  topic.id = id;
  topic.level = above ? above.level + 1 : 0;
  topic.fitted = { ...topic, parent: above };
  // A hidden topic's children and documents move up to the nearest topic that is shown.
  topic.fitted.holder = topic.hidden ? above.fitted.holder : topic;
  topic.fitted.ownSize = 0;
}
for (const topic of topics) {
  topic.fitted.holder.fitted.ownSize += topic.size;
  if (topic.fitted.parent) topic.fitted.parent.fitted.holder.fitted.ownSize -= topic.size;
}

const isCopy = (row) => typeof documents.texts?.[row] === "number";
const originalOf = (row) => (isCopy(row) ? documents.texts[row] : row);
const textOf = (row) => documents.texts?.[originalOf(row)] ?? "";
const valueOf = (column, row) => column.values[column.codes[row]];

/** The [word, level] pairs of a document. */
function levelsOf(row) {
  let word = 0;
  return (documents.levels?.[row] ?? []).map((code) => [
    (word += Math.floor(code / documents.depth)),
    code % documents.depth,
  ]);
}
