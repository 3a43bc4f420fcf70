// The commonest phrases of some texts, for the topics of which the model knows no words.

const PHRASE_WORDS = 3;
const SAMPLE = { texts: 1500, characters: 300 };
const NOT_PROSE = /(?:https?:|www\.)\S+|[\w.]*@[\w.]+|&\w+;/g; // links, addresses, handles and entities
const wordBreaker = new Intl.Segmenter(undefined, { granularity: "word" });

/** The runs of words that no punctuation parts. Each word has its place in `text`. */
function clausesOf(text) {
  const clauses = [[]];
  for (const { segment, index } of wordBreaker.segment(text)) {
    if (/\p{L}/u.test(segment)) clauses.at(-1).push({ key: fold(segment), start: index, end: index + segment.length });
    else if (segment.trim()) clauses.push([]);
  }
  return clauses;
}

/** Up to `n` [phrase, documents] pairs. A longer phrase stands for a shorter one that it mostly is. */
function commonPhrases(rows, n) {
  const distinct = rows.filter((row) => !isCopy(row));
  const step = Math.ceil(distinct.length / SAMPLE.texts);
  const isTelling = ({ key }) => key.length > 1 && !stopWords().has(key.replace(CLITIC, ""));
  const found = new Map();
  for (const row of distinct.filter((_, i) => i % step === 0)) {
    const text = textOf(row).slice(0, SAMPLE.characters).replace(NOT_PROSE, ".");
    for (const clause of clausesOf(text)) {
      clause.forEach((first, i) => {
        for (let length = 1; length <= PHRASE_WORDS && isTelling(first); length++) {
          const last = clause[i + length - 1];
          if (!last || !isTelling(last)) continue;
          const key = ` ${clause
            .slice(i, i + length)
            .map((word) => word.key)
            .join(" ")} `;
          if (!found.has(key))
            found.set(key, { key, length, text: text.slice(first.start, last.end), rows: new Set() });
          found.get(key).rows.add(row);
        }
      });
    }
  }
  const score = ({ rows, length }) => rows.size * Math.min(length, 2);
  const ranked = [...found.values()].filter(({ rows }) => rows.size > 1);
  const chosen = [];
  for (const phrase of ranked.sort((a, b) => score(b) - score(a) || b.length - a.length)) {
    const overlaps = ({ key }) => key.includes(phrase.key) || phrase.key.includes(key);
    if (!chosen.some(overlaps) && chosen.push(phrase) === n) break;
  }
  return chosen.map(({ text, rows }) => [text.toLowerCase(), rows.size * step]).sort((a, b) => b[1] - a[1]);
}
