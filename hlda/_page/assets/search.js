// Finding topics by their words, labels and numbers, and documents by their text and ids.

const PREFIX_WEIGHT = 0.01; // of a word that the query only begins
const WEAKEST_MATCH = 0.05; // as a share of the best topic's score
const MOST_REMEMBERED = 300;
const TOPIC_NUMBER = /^(?:topic\s*|#)?(\d+)$/;
const ROW_NUMBER = /^(?:row\s*)?(\d+)$/;

const phraseOf = (query) => fold(query).trim().replace(/\s+/g, " ");
const foldedTexts = [];
const foldedText = (row) => (foldedTexts[originalOf(row)] ??= fold(textOf(row)));
const foldedIds = once(() => documents.ids?.map((id) => fold(id).trim()) ?? []);

/** Fold the texts in short turns after the page opens, so that the first keystroke need not. */
function prepareSearch(row = 0) {
  const until = performance.now() + 15;
  while (row < allRows.length && performance.now() < until) foldedText(row++);
  setTimeout(row < allRows.length ? () => prepareSearch(row) : wordsByForm);
}

const rowsByBeginning = new Map();

/** The rows with a word that starts with `text`. Each key typed only narrows the last one's rows. */
function rowsStarting(text) {
  let known = text;
  while (known && !rowsByBeginning.has(known)) known = known.slice(0, -1);
  const candidates = rowsByBeginning.get(known) ?? allRows;
  if (known === text) return candidates;
  if (rowsByBeginning.size >= MOST_REMEMBERED) rowsByBeginning.clear();
  const rows = candidates.filter((row) => indexOfWord(foldedText(row), text) >= 0);
  rowsByBeginning.set(text, rows);
  return rows;
}

/** For each row, how many of the query's first words it has, in any of their forms. */
function countParts(parts) {
  const counts = new Uint32Array(allRows.length);
  parts.forEach(({ text, forms }, i) => {
    for (const row of rowsStarting(text)) if (counts[row] === i) counts[row]++;
    for (const form of forms) {
      for (const row of rowsStarting(form)) {
        if (counts[row] === i && indexOfWord(foldedText(row), form, true) >= 0) counts[row]++;
      }
    }
  });
  return counts;
}

/** For each topic, how much of one query word its subtree holds, how densely, and how evenly. */
function scoresOf(part, order) {
  const weights = foldedWords().map((word) => (indexOfWord(word, part.text) < 0 ? 0 : PREFIX_WEIGHT));
  for (const word of part.words) weights[word] = 1;
  const [own, below, length] = [[], [], []];
  for (const topic of order.toReversed()) {
    const [id, children] = [topic.id, topic.children.map((child) => child.id)];
    own[id] = 0;
    for (const { probability, distinctive, nWords } of topic.members) {
      for (const pair of probability) own[id] += weights[pair[0]] * pair[1] * nWords;
      own[id] ||= greatest(distinctive.map((pair) => weights[pair[0]]));
    }
    if (!own[id] && indexOfPart(fold(topic.label), part) >= 0) own[id] = PREFIX_WEIGHT;
    below[id] = own[id] + total(children.map((child) => below[child]));
    length[id] = total([...topic.members.map((m) => m.nWords), ...children.map((c) => length[c])]);
  }
  const lift = (id) => (below[id] / below[0]) * ((length[0] + 1) / (length[id] + 1));
  // About the share of a branch that is in children which use the word.
  const spread = ({ id, children }) => {
    const all = total(children.map((child) => length[child.id]));
    const terms = children.filter((child) => length[child.id]).map((child) => {
      const size = length[child.id] / all;
      return ((below[child.id] + own[id] * size) / below[id]) ** 2 / size;
    });
    return 1 / Math.max(total(terms), 1);
  };
  const score = below.map((count, id) => count && count * Math.log1p(lift(id)) * spread(topics[id]) ** 2);
  return { own, score };
}

/** Topics that have all the query's words, best first. A branch beats a stray leaf elsewhere. */
function topicsWith(parts, order) {
  const isFunctionWord = (part) => !part.words.length && stopWords().has(part.text);
  const telling = parts.filter((part) => !isFunctionWord(part));
  const each = (telling.length ? telling : parts).map((part) => scoresOf(part, order));
  if (!each.length) return [];
  const scores = topics.map(({ id }) => Math.exp(total(each.map((s) => Math.log(s.score[id]))) / each.length));
  const found = order.filter(({ id, children }) => {
    const isBetter = (child) => scores[child.id] && each.some(({ score }) => score[child.id] >= score[id]);
    const isSpread = id > 0 && !children.some(isBetter);
    return scores[id] > 0 && (each.every(({ own }) => own[id]) || isSpread);
  });
  const weakest = WEAKEST_MATCH * greatest(found.map(({ id }) => scores[id]));
  return found.filter(({ id }) => scores[id] >= weakest).sort((a, b) => scores[b.id] - scores[a.id]);
}

/** The rows that the query names, then those with it word for word, then those with its words. */
function rowsWith(phrase, parts, rows) {
  const [ids, id] = [foldedIds(), phrase.replace(/^id\s+/, "")];
  const rowNumber = Number(ROW_NUMBER.exec(phrase)?.[1]);
  const counts = countParts(parts);
  const isOneWord = parts[0]?.text === phrase;
  const [named, numbered, opening, literal, others] = [[], [], [], [], []];
  const hasQuery = (row) => (parts.length ? counts[row] === parts.length : foldedText(row).includes(phrase));
  const tierOf = (text) => {
    const at = isOneWord ? -1 : text.indexOf(phrase);
    return at < 0 ? others : at ? literal : opening;
  };
  for (const row of rows) {
    if (ids[row] === phrase || ids[row] === id) named.push(row);
    else if (row === rowNumber) numbered.push(row);
    else if (hasQuery(row)) tierOf(foldedText(row)).push(row);
    else if (ids[row]?.startsWith(id)) others.push(row);
  }
  return [[...named, ...numbered], opening, literal, others];
}

/**
 * What a query finds, or null for none: its `parts`; the `rows`, and the `tier` of each; the
 * `matches` that Enter steps through, each a topic and perhaps a row; the topics that are `lit`.
 */
function find(query) {
  const phrase = phraseOf(query);
  if (!phrase) return null;
  const [parts, order] = [readQuery(query), subtree(root)];
  const tiers = documents ? rowsWith(phrase, parts, state.rows) : [[], []];
  const rows = [].concat(...tiers);
  const tier = new Uint8Array(allRows.length);
  tiers.forEach((members, i) => members.forEach((row) => (tier[row] = i)));
  countRows("hits", rows);
  if (!documents) for (const topic of topics) topic.hits = 0;

  const numbered = topics[Number(TOPIC_NUMBER.exec(phrase)?.[1])];
  const isNamed = (topic) => {
    const label = fold(topic.label);
    if (!topic.custom) return parts.length > 1 && label === phrase;
    return parts.length ? parts.every((part) => indexOfPart(label, part) >= 0) : label.includes(phrase);
  };
  const matches = new Map(); // topic -> row or null
  const add = (topic, row = null) => matches.has(topic) || matches.set(topic, row);
  const addRow = (row) => add(topicFor(documents.leaf[row]), row);
  if (numbered && !numbered.isDropped) add(numbered.holder);
  tiers[0].forEach(addRow);
  for (const topic of order.filter(isNamed)) add(topic);
  // Two words that open a document are more often a subject than its headline, unless a line ends there.
  const isHeadline = (row) => parts.length > 2 || /^\p{P}* *(?:[\r\n]|$)/u.test(foldedText(row).slice(phrase.length));
  tiers[1].filter(isHeadline).forEach(addRow);
  for (const topic of topicsWith(parts, order)) add(topic);
  if (!matches.size) rows.forEach(addRow);
  return { parts, rows, tier, matches, lit: new Set([...matches.keys()].flatMap(lineage)) };
}

/** Choose the next match, or with -1 the one before. */
function stepThroughMatches(by) {
  const { matches, step } = state.found ?? {};
  if (!matches?.size) return;
  const list = [...matches.keys()];
  const current = matches.has(state.chosen) ? list.indexOf(state.chosen) : step;
  const at = step === undefined ? Math.min(by, 0) : current + by;
  state.found.step = (at + list.length) % list.length;
  const topic = list[state.found.step];
  const row = matches.get(topic);
  choose(topic, row === null ? {} : { row, tab: null });
}
