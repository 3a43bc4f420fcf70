// What Python wrote into the page. A document is its row, and a word is its position in `words`.
//
// fingerprint  of the model's tree; `key` also covers its names, for the browser's storage
// topics       without padding, parents first: id, parent (a position), size, the `automatic` and
//              `custom` names, description, nWords, and the [word, weight] pairs `probability`
//              and `distinctive`
// positions    in `topics`, of each id of the model
// nEmpty       the rows of the fit that had nothing to read
// colours      the root's, and then those of the branches
// forms        by word, the other ways that it was written; `stopWords` were left out
// documents    null, or by row: topic (the position of the deepest that holds it), probability and
//              perhaps ids; `empty` and `coded` list rows, and `tags` has, for the rows that speak of
//              more topics than their own, the positions of those. With text, also:
//                texts   a string, or the earlier row that has the same text
//                hashes  by which an edit names a text; null for a blank one
//                levels  for each word, (its position - the last word's) * depth + its level
//                cut     the rows whose text is cut, under `budget` {length, mb, neededMb}
// columns      name, distinct `values`, and `codes` into them by row. Dates and numbers also have
//              `groups` in order, and `groupOf` each value (-1 for none). Dates alone have `breaks`:
//              the periods that come after a stretch with no documents
//
// The element #saved holds {stamp, edits} in a page that was saved with its edits.

const dataElement = byId("data");
dataElement.replaceWith(Object.assign(element("div"), { id: "data" }));
const blankPage = document.documentElement.cloneNode(true); // with `dataElement`, the file as it came
const data = JSON.parse(dataElement.textContent);
const saved = JSON.parse(byId("saved").textContent);
const { words, documents, columns } = data;
const allRows = Array.from(documents?.topic ?? [], (_, row) => row);
const [emptyRows, codedRows, cutRows] = ["empty", "coded", "cut"].map((name) => new Set(documents?.[name]));

const isCopy = (row) => typeof documents.texts?.[row] === "number";
const originalOf = (row) => (isCopy(row) ? documents.texts[row] : row);
const textOf = (row) => documents.texts?.[originalOf(row)] ?? "";
const hashOf = (row) => documents.hashes?.[row] ?? null;
const valueOf = (column, row) => column.values[column.codes[row]];

/** A document's words. */
function termsOf(row) {
  let word = 0;
  return (documents.levels?.[row] ?? []).map((code) => (word += Math.floor(code / documents.depth)));
}

/** The [word, level] pairs of a document. */
const levelsOf = (row) => termsOf(row).map((word, i) => [word, documents.levels[row][i] % documents.depth]);
