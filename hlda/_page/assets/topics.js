// The topics as the page shows them: the edited tree, each branch's Other, and the empty rows.

const [ROOT_COLOUR, ...PALETTE] = data.colours;
const topicsById = new Map(); // a topic stays one object through edits, and so keeps its elements
let draft = null;
let topicOfRow = [];
let tagsOfRow = new Map(); // the topics that a row speaks of besides its own
let nColoursUsed = 0;

function topicWith(id, fields) {
  if (!topicsById.has(id)) topicsById.set(id, { id });
  const blank = { parent: null, children: [], members: [], rows: [], ownSize: 0, indent: 0, profile: null };
  return Object.assign(topicsById.get(id), blank, fields);
}

const root = topicWith(0);
const emptyTopic = topicWith("empty");
const isReal = (topic) => !topic.isOther && topic !== emptyTopic;
const subtopics = (topic) => topic.children.filter(isReal);
const shownTopics = () => [...subtree(root), ...(emptyTopic.ownSize ? [emptyTopic] : [])];
const nameOf = (topic) => (topic === root && !topic.custom ? "All topics" : topic.label);
const pathOf = (topic) => lineage(topic).slice(1).map(nameOf).join(" › ");

/** The topic that an id now stands for, or the root if it is gone. */
function topicFor(id) {
  const topic = topicsById.get(Number.isInteger(id) && draft.byId[id] ? draft.hostOf(draft.byId[id]).id : id);
  return shownTopics().includes(topic) ? topic : root;
}

/** The deepest topics that a row counts for. A tag takes it out of the Other above that tag. */
function countedTopics(row) {
  const [own, tags] = [topicOfRow[row], state.isByTags ? (tagsOfRow.get(row) ?? []) : []];
  return own.isOther && tags.some((tag) => lineage(tag).includes(own.parent)) ? tags : [own, ...tags];
}

/** Those of `rows` that are in `topic` or below it. */
function rowsIn(topic, rows) {
  const members = new Set(subtree(topic));
  return rows.filter((row) => countedTopics(row).some((each) => members.has(each)));
}

/** Set `topic[name]` to the number of `rows` in each topic's subtree. */
function countRows(name, rows) {
  for (const topic of topicsById.values()) topic[name] = documents ? 0 : topic.ownSize;
  const isTagged = (row) => state.isByTags && tagsOfRow.has(row);
  for (const row of rows) if (!isTagged(row)) topicOfRow[row][name]++;
  for (const topic of subtree(root).slice(1).reverse()) topic.parent[name] += topic[name];
  for (const row of rows.filter(isTagged))
    for (const topic of new Set(countedTopics(row).flatMap(lineage))) topic[name]++;
}

const isCoded = (row) => codedRows.has(row) || draft.bundleOfHash.has(hashOf(row));

function statusOf(row) {
  if (!isReal(topicOfRow[row])) return topicOfRow[row].isOther ? "other" : "empty";
  return isCoded(row) ? "coded" : "placed";
}

/** The model's probability of a row's leaf, or null if a person or an edit has made it stale. */
function probabilityOf(row) {
  return statusOf(row) === "placed" && topicOfRow[row].members.length === 1 ? documents.probability[row] : null;
}

function buildTopics(edits) {
  draft = draftAfter(data, edits).close();
  const topicOfBundle = [];
  const build = (source, parent) => {
    const { id, custom, description, members, split, isBranch } = source;
    const indent = parent ? parent.indent + 1 : 0;
    const topic = topicWith(id, { label: shownName(source), custom, description, members, split, parent, indent });
    topic.other =
      isBranch && topicWith(OTHER - id, { label: "Other", isOther: true, parent: topic, indent: indent + 1 });
    for (const bundle of source.bundles) topicOfBundle[bundle] = topic.other || topic;
    topic.children = source.children.map((child) => build(child, topic));
    return topic;
  };
  build(draft.root, null);
  topicWith("empty", { label: "Empty rows", colour: ROOT_COLOUR, ownSize: documents ? 0 : data.nEmpty });

  topicOfRow = allRows.map((row) => {
    const coded = topicOfBundle[draft.bundleOfHash.get(hashOf(row))];
    const topic = coded ?? (emptyRows.has(row) ? emptyTopic : topicOfBundle[documents.topic[row]]);
    topic.ownSize = topic.rows.push(row);
    return topic;
  });
  for (const [position, { size, parent }] of (documents ? [] : data.topics).entries()) {
    topicOfBundle[position].ownSize += size;
    if (position) topicOfBundle[parent].ownSize -= size;
  }
  for (const topic of subtree(root)) if (topic.other?.ownSize > 0) topic.children.push(topic.other);
  for (const topic of subtree(root).reverse()) {
    topic.fullSize = topic.ownSize + total(topic.children.map(({ fullSize }) => fullSize));
    topic.children.sort((a, b) => isReal(b) - isReal(a) || b.fullSize - a.fullSize || a.id - b.id);
  }
  // A row that is moved here has that topic alone, as any coded row has its codes alone.
  tagsOfRow = new Map(
    Object.entries(documents?.tags ?? {}).flatMap(([row, positions]) => {
      const tags = new Set(
        positions.map((position) => topicOfBundle[position]).map((topic) => (topic.isOther ? topic.parent : topic)),
      );
      for (const above of lineage(topicOfRow[row])) tags.delete(above);
      return tags.size && !draft.bundleOfHash.has(hashOf(row)) ? [[Number(row), [...tags]]] : [];
    }),
  );
  colourTopics();
}

/** A colour for each child of the first topic that has several, shared by all below it. */
function colourTopics() {
  const fork = subtree(root).find((topic) => subtopics(topic).length > 1) ?? root;
  for (const topic of subtree(root)) {
    if (!topic.parent || topic.isOther) topic.colour = ROOT_COLOUR;
    else if (topic.parent !== fork) topic.colour = topic.parent.colour;
    else topic.colour = topic.branchColour ??= PALETTE[nColoursUsed++ % PALETTE.length];
  }
}
