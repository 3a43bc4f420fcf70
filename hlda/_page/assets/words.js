// Reading a query as the documents were read, and finding its words in a text.

const UNSPACED_SCRIPTS = ["Han", "Hiragana", "Katakana", "Hangul", "Thai", "Lao", "Khmer", "Myanmar"];
const UNSPACED_CLASS = `[ー${UNSPACED_SCRIPTS.map((name) => `\\p{sc=${name}}`).join("")}]`;
const SPACED_CLASS = `[[\\p{L}\\p{N}\\p{M}\\u00ad\\u200c\\u200d]--${UNSPACED_CLASS}]`;
const UNSPACED = new RegExp(UNSPACED_CLASS, "v");
const IN_WORD = new RegExp(SPACED_CLASS, "v");
const QUERY_WORD = new RegExp(`${SPACED_CLASS}+(?:\\+\\+|#)?|${UNSPACED_CLASS}+`, "gv");
const PLAIN_LETTERS = { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ı: "i", ς: "σ" };
const PLAIN_MARKS = { "’": "'", "‘": "'", "–": "-", "—": "-", "‐": "-" };
const FOLDED_AWAY = /[\u0300-\u036f\u00ad\u200c\u200dßæœøłđıς’‘–—‐]/g;
const CLITIC = /^(?:[cdjlmnst]|qu)'(?=\p{L}{2})|(?<=\p{L})'(?:s|d|m|ll|re|ve)$/gu; // l'eau, Paris's
const LONGEST_UNSPACED_WORD = 20;

/** `text` without case, accents, full-width forms, ligatures or soft hyphens. */
function fold(text) {
  if (!/[^\0-\x7f]/.test(text)) return text.toLowerCase();
  const parts = text.normalize("NFKD").toLowerCase();
  return parts.replace(FOLDED_AWAY, (letter) => PLAIN_LETTERS[letter] ?? PLAIN_MARKS[letter] ?? "").normalize("NFC");
}

/** Every way that a word was written. */
const formsOf = (word) => [words[word], ...(data.forms[word] ?? [])];
const foldedWords = once(() => words.map(fold));
const stopWords = once(() => new Set(data.stopWords.map(fold)));
const wordsByForm = once(() => {
  const table = new Map();
  for (const word of words.keys()) {
    for (const form of formsOf(word).map(fold)) table.set(form, [...(table.get(form) ?? []), word]);
  }
  return table;
});

function isInWord(text, at) {
  const code = text.charCodeAt(at);
  if (code > 127) return IN_WORD.test(text[at]);
  return (code >= 97 && code <= 122) || (code >= 48 && code <= 57);
}

/** Where a word of the folded `text` starts with `part`. In scripts with no spaces, any place may. */
function indexOfWord(text, part, isWhole = false) {
  const isSpaced = isInWord(part, 0);
  for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + 1)) {
    if (!isSpaced) return at;
    if (!isInWord(text, at - 1) && !(isWhole && isInWord(text, at + part.length))) return at;
  }
  return -1;
}

/** Cut a run with no spaces into the model's words, longest first. The rest stays in one piece. */
function segment(run) {
  const pieces = [""];
  for (let at = 0; at < run.length;) {
    let length = Math.min(LONGEST_UNSPACED_WORD, run.length - at);
    while (length > 1 && !wordsByForm().has(run.slice(at, at + length))) length--;
    if (length > 1) pieces.push(run.slice(at, at + length), "");
    else pieces[pieces.length - 1] += run[at];
    at += length;
  }
  return pieces.filter(Boolean);
}

/**
 * One word of a query: its folded `text`, the model's `words` that it is, and all its `forms`.
 * Punctuation may join several `pieces`, as in AT&T. Unless it `isWhole`, it may begin a longer word.
 */
function partFor(text, isOpen = false) {
  const [known, pieces] = [wordsByForm().get(text) ?? [], text.match(QUERY_WORD)];
  const joined = [pieces.join(" "), pieces.join("-"), text.replaceAll("&", "&amp;")];
  const forms = [...new Set([text, ...joined, ...known.flatMap(formsOf).map(fold)])];
  return { text, words: known, pieces, forms, isWhole: !isOpen };
}

/** The parts of a query. A word that ends in * is open. */
function readQuery(query) {
  return fold(query)
    .split(/\s+/)
    .flatMap((typed) => {
      const runs = [...typed.matchAll(QUERY_WORD)];
      if (!runs.length) return [];
      if (UNSPACED.test(typed))
        return runs.flatMap(([run]) => (UNSPACED.test(run) ? segment(run) : [run])).map((text) => partFor(text));
      const text = typed.slice(runs[0].index, runs.at(-1).index + runs.at(-1)[0].length);
      return [partFor(text.replace(CLITIC, ""), typed.endsWith("*"))];
    });
}

/** Where the folded `text` has a word of the query, or -1. */
function indexOfPart(text, { forms, isWhole }) {
  let at = indexOfWord(text, forms[0], isWhole);
  for (let i = 1; at < 0 && i < forms.length; i++) at = indexOfWord(text, forms[i], true);
  return at;
}

const isSought = (text) => state.found?.parts.some((part) => indexOfPart(fold(text), part) >= 0);
