// Finding topics by their words, labels and numbers, and documents by their text and ids.

const PREFIX_WEIGHT = 0.01; // of a word that the query only begins
const WEAKEST_MATCH = 0.05; // as a share of the best topic's score
const FEW_ROWS = 5; // a passage that is in more of them is a formula, not one story
const MOST_REMEMBERED = 300;
const TOPIC_NUMBER = /^topic\s*#?(\d+)$/;
const ROW_NUMBER = /^row\s*(\d+)$/;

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

const answersByPart = new Map();

/** A test of whether a row has `part`. It remembers, since the next key changes only the last word. */
function testFor(part) {
  const key = `${part.isWhole} ${part.text}`;
  if (answersByPart.size >= MOST_REMEMBERED) answersByPart.clear();
  const answers = answersByPart.get(key) ?? answersByPart.set(key, new Int8Array(allRows.length)).get(key);
  return (row) => (answers[row] ||= indexOfPart(foldedText(row), part) < 0 ? -1 : 1) > 0;
}

/** Those of `rows` that have all the `parts`. The longest is likely the rarest, so it goes first. */
function rowsHaving(parts, rows) {
  const [{ forms }] = parts.toSorted((a, b) => b.text.length - a.text.length);
  const mayHave = new Uint8Array(allRows.length);
  const beginnings = forms.filter((form, i) => !i || !form.startsWith(forms[0]));
  for (const beginning of beginnings) for (const row of rowsStarting(beginning)) mayHave[row] = 1;
  return parts.reduce(
    (left, part) => left.filter(testFor(part)),
    rows.filter((row) => mayHave[row]),
  );
}

/** A word that the page has is sought whole. Any other is taken to be half typed. */
function openUnknownWords(parts, topics) {
  const isInName = (part) => topics.some(({ label }) => indexOfPart(fold(label), part) >= 0);
  const isKnown = (part) =>
    part.words.length || stopWords().has(part.text) || isInName(part) || rowsHaving([part], allRows).length;
  for (const part of parts) part.isWhole &&= Boolean(isKnown(part)) || /^\d+$/.test(part.text);
  if (documents?.texts && parts.length > 1 && !rowsHaving(parts, allRows).length) parts.at(-1).isWhole = false;
}

/** For each topic, how much of one query word its subtree holds, how densely, and how evenly. */
function scoresOf(part, order) {
  const weights = foldedWords().map((word) => (indexOfWord(word, part.text, part.isWhole) < 0 ? 0 : PREFIX_WEIGHT));
  for (const word of part.words) weights[word] = 1;
  const [own, below, length] = [[], [], []];
  for (const topic of order.toReversed()) {
    const [id, children] = [topic.id, subtopics(topic).map((child) => child.id)];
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
  const spread = (topic) => {
    const [id, children] = [topic.id, subtopics(topic)];
    const all = total(children.map((child) => length[child.id]));
    const terms = children
      .filter((child) => length[child.id])
      .map((child) => {
        const size = length[child.id] / all;
        return ((below[child.id] + own[id] * size) / below[id]) ** 2 / size;
      });
    return 1 / Math.max(total(terms), 1);
  };
  const score = below.map((count, id) => count && count * Math.log1p(lift(id)) * spread(topicsById.get(id)) ** 2);
  return { own, score };
}

/** Topics that have all the query's words, best first. A branch beats a stray leaf elsewhere. */
function topicsWith(parts, order) {
  // Documents say better than the model's words where pieces stand side by side.
  const single = parts.flatMap((part) =>
    part.words.length || part.pieces.length < 2 || documents?.texts ? part : part.pieces.map((p) => partFor(p)),
  );
  const telling = single.filter((part) => part.words.length || !stopWords().has(part.text));
  const each = (telling.length ? telling : single).map((part) => scoresOf(part, order));
  if (!each.length) return [];
  const scores = each[0].score.map((_, id) => Math.exp(total(each.map((s) => Math.log(s.score[id]))) / each.length));
  const found = order.filter((topic) => {
    const { id } = topic;
    const isBetter = (child) => scores[child.id] && each.some(({ score }) => score[child.id] >= score[id]);
    const isSpread = id > 0 && !subtopics(topic).some(isBetter);
    return scores[id] > 0 && (each.every(({ own }) => own[id]) || isSpread);
  });
  const weakest = WEAKEST_MATCH * greatest(found.map(({ id }) => scores[id]));
  return found.filter(({ id }) => scores[id] >= weakest).sort((a, b) => scores[b.id] - scores[a.id]);
}

/** The rows that the query names; those that open with it, and that have it, word for word; and the rest. */
function rowsWith(phrase, parts, rows) {
  const [ids, id] = [foldedIds(), phrase.replace(/^id\s+/, "")];
  const rowNumber = Number(ROW_NUMBER.exec(phrase)?.[1]);
  const having = parts.length ? rowsHaving(parts, rows) : rows.filter((row) => foldedText(row).includes(phrase));
  // A bare number is first of all a part of some text.
  const mayBeId = !/^\d+$/.test(phrase) || !having.length;
  const named = rows.filter((row) => row === rowNumber || (mayBeId && (ids[row] === phrase || ids[row] === id)));
  if (named.length && (id !== phrase || rowNumber >= 0)) return [named, [], [], []];
  const [opening, literal, others] = [[], [], []];
  const [inOrder, isNamed] = [wordForWord(phrase), new Set(named)];
  for (const row of having.filter((each) => !isNamed.has(each))) {
    const at = parts.length > 1 ? foldedText(row).search(inOrder) : -1;
    (at < 0 ? others : /[\p{L}\p{N}]/u.test(foldedText(row).slice(0, at)) ? literal : opening).push(row);
  }
  const begun = named.length || having.length ? others : rows.filter((row) => ids[row]?.startsWith(id));
  return [named, opening, literal, begun];
}

/** A pattern for the words of `phrase` in their order, whatever the punctuation between them. */
const wordForWord = (phrase) => new RegExp((phrase.match(/[\p{L}\p{N}]+/gu) ?? []).join("[^\\p{L}\\p{N}]*"), "u");

function results(parts, tiers, matches, among) {
  const tier = new Uint8Array(allRows.length);
  tiers.forEach((members, i) => members.forEach((row) => (tier[row] = i)));
  const lit = new Set([...matches.keys()].flatMap(lineage));
  return { parts, rows: tiers.flat(), tier, matches, lit, among: among ?? ((rows) => rows), isByNumber: !among };
}

/**
 * What a query finds, or null for none: its `parts`; the `rows`, and the `tier` of each; the
 * `matches` that Enter steps through, each a topic and perhaps a row; the topics that are `lit`;
 * and a function for its rows `among` others. A topic that is sought by number keeps all its rows.
 */
function find(query) {
  const phrase = phraseOf(query);
  if (!phrase) return null;
  const id = Number(TOPIC_NUMBER.exec(phrase)?.[1]);
  const numbered = id === 0 || topicFor(id) !== root;
  const [parts, order] = [numbered ? [] : readQuery(query), subtree(root).filter(isReal)];
  openUnknownWords(parts, order);
  const tiers = numbered ? [state.rows] : documents ? rowsWith(phrase, parts, state.rows) : [[], [], [], []];
  countRows("hits", tiers.flat());
  if (numbered) return results(parts, tiers, new Map([[topicFor(id), null]]), null);
  if (!documents) for (const topic of topicsById.values()) topic.hits = 0;

  const isNamed = (topic) => {
    const label = fold(topic.label);
    if (!topic.custom) return label === phrase && (parts.length > 1 || !isReal(topic));
    return parts.length ? parts.every((part) => indexOfPart(label, part) >= 0) : label.includes(phrase);
  };
  const matches = new Map(); // topic -> row or null
  const add = (topic, row = null) => matches.has(topic) || matches.set(topic, row);
  const addRow = (row) => add(topicOfRow[row], row);
  const [named, opening, literal] = tiers;
  named.forEach(addRow);
  for (const topic of shownTopics().filter(isNamed)) add(topic);
  // Two words that open a document are more often a subject than its headline, unless a line ends there.
  const endsLine = (row) => /^\p{P}* *(?:[\r\n]|$)/u.test(foldedText(row).replace(wordForWord(phrase), ""));
  opening.filter((row) => parts.length > 2 || endsLine(row)).forEach(addRow);
  if (parts.length > 3 && literal.length <= FEW_ROWS) literal.forEach(addRow);
  const hasRows = tiers.some((rows) => rows.length);
  for (const topic of topicsWith(parts, order)) if (topic.hits || !hasRows) add(topic);
  // Where the model's words say nothing, the documents do.
  const isUnheard = (topic) => !matches.size || (!topic.members.length && !named.length);
  const leaves = shownTopics().filter((topic) => topic.hits && !topic.children.length && isUnheard(topic));
  for (const leaf of leaves.sort((a, b) => b.hits - a.hits)) add(leaf);
  return results(parts, tiers, matches, (rows) => rowsWith(phrase, parts, rows).flat());
}

/** Choose the next match, or with -1 the one before. Back leads out of the search, not through it. */
function stepThroughMatches(by) {
  const { matches, step } = state.found ?? {};
  if (!matches?.size) return;
  const list = [...matches.keys()];
  const current = matches.has(state.chosen) ? list.indexOf(state.chosen) : step;
  const at = step === undefined ? Math.min(by, 0) : current + by;
  state.found.step = (at + list.length) % list.length;
  const topic = list[state.found.step];
  const row = matches.get(topic);
  choose(topic, row === null ? {} : { row, tab: null }, "replace");
}
