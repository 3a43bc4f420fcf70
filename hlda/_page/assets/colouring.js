// A document's text, with the query's words marked and the model's words coloured by level.
// Python says which words a document has, so the page needs no tokeniser of its own.

const ATOM = new RegExp(`${SPACED_CLASS}+|\\S\\p{M}*`, "gv"); // a word, or one other character
const N_LEVEL_COLOURS = 5;

/** Accents stay, because they tell words apart. */
const spelling = (text) =>
  text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[\u00ad\u200c\u200d\u0307]/g, "")
    .replace("’", "'");

/** For each of `atoms`, the value of the longest of the [phrase, value] pairs that covers it. */
function cover(atoms, phrases, simplify) {
  const trie = new Map();
  for (const [phrase, value] of phrases) {
    let node = trie;
    for (const key of (phrase.match(ATOM) ?? []).map(simplify)) {
      node = node.get(key) ?? node.set(key, new Map()).get(key);
    }
    node.value = value;
  }
  const keys = atoms.map(([text]) => simplify(text));
  const values = new Array(atoms.length);
  for (let first = 0, next; first < keys.length; first = next) {
    next = first + 1;
    for (let last = first, node = trie; (node = node.get(keys[last])); last++) {
      if (node.value !== undefined) values.fill(node.value, first, (next = last + 1));
    }
  }
  return values;
}

function levelSpan(level, ...content) {
  const span = element("span", `level level-${level && 1 + ((level - 1) % N_LEVEL_COLOURS)}`, ...content);
  span.title = `Level ${level}`;
  return span;
}

/** `levels` holds [word, level] pairs. */
function decorated(text, levels = []) {
  const parts = state.found?.parts ?? [];
  if (!levels.length && !parts.length) return text;
  const atoms = [...text.matchAll(ATOM)];
  const forms = levels.flatMap(([word, level]) => formsOf(word).map((form) => [form, level]));
  const levelAt = cover(atoms, forms, spelling);
  const isInPhrase = cover(
    atoms,
    parts.flatMap((p) => p.forms.map((f) => [f, true])),
    fold,
  );
  const isMarked = atoms.map(
    ([atom], i) => isInPhrase[i] || parts.some((p) => !p.isWhole && fold(atom).startsWith(p.text)),
  );
  const endOf = (i) => atoms[i].index + atoms[i][0].length;

  const result = document.createDocumentFragment();
  let done = 0;
  for (let i = 0; i < atoms.length; i++) {
    const [start, level, marked] = [atoms[i].index, levelAt[i], isMarked[i]];
    if (level === undefined && !marked) continue;
    while (atoms[i + 1]?.index === endOf(i) && levelAt[i + 1] === level && isMarked[i + 1] === marked) i++;
    const word = text.slice(start, endOf(i));
    const inner = marked ? element("mark", "", word) : word;
    result.append(text.slice(done, start), level === undefined ? inner : levelSpan(level, inner));
    done = endOf(i);
  }
  result.append(text.slice(done));
  return result;
}

/** The topic that each colour stands for, on the path that the model gave the document. */
function legend(row) {
  const path = [];
  for (let topic = data.topics[documents.topic[row]]; topic; topic = data.topics[topic.parent]) path.unshift(topic);
  return element(
    "p",
    "legend",
    ...path.map((topic, level) => levelSpan(level, level ? shownName(topic) : "common to all")),
  );
}
