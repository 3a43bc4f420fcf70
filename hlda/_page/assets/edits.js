// Edits: a list in the form that `hlda edit` takes, and the tree that results from it.
// The tree is always built again from the fitted one, so undoing is dropping the last entry.

const STORAGE_KEY = `hlda-edits-${data.key}`;
let edits = [];
let undone = [];
let areEditsKept = true;

/** The topic that an id of the model now stands for, or the root if it is gone. */
const topicFor = (id) => (Object.hasOwn(topics, id) ? topics[id].holder : null) ?? root;

function attach(topic, parent) {
  topic.parent?.children.splice(topic.parent.children.indexOf(topic), 1);
  parent?.children.push(topic);
  topic.parent = parent;
}

function handOver(topic, heir) {
  for (const each of topics) if (each.holder === topic) each.holder = heir;
  heir.ownSize += topic.ownSize;
  topic.ownSize = 0;
}

/** An only child that has no name of its own is no subtopic. */
function hasSubtopics({ children }) {
  return children.length > 1 || children.some((child) => child.custom || hasSubtopics(child));
}

function merge(kept, other) {
  const chains = !hasSubtopics(kept) && !hasSubtopics(other);
  if (other.custom && !kept.custom) Object.assign(kept, { label: other.label, custom: true });
  const absorbed = chains ? subtree(other) : [other];
  const chain = subtree(kept);
  if (!chains) for (const child of [...other.children]) attach(child, kept);
  attach(other, null);
  absorbed.forEach((topic, i) => {
    const heir = topic.children.length ? (chain[i] ?? chain.at(-1)) : chain.at(chains ? -1 : 0);
    heir.members.push(...topic.members);
    handOver(topic, heir);
  });
}

const OPERATIONS = {
  rename({ topic, to }) {
    Object.assign(topicFor(topic), { label: to, custom: true });
  },
  merge(edit) {
    const [first, second] = edit.topics.map(topicFor);
    const isFirstKept = lineage(first).length <= lineage(second).length;
    merge(...(isFirstKept ? [first, second] : [second, first]));
  },
  move({ topic, under }) {
    attach(topicFor(topic), topicFor(under));
  },
  // Only the model can place the documents again. Until then the root holds them.
  drop(edit) {
    const topic = topicFor(edit.topic);
    attach(topic, null);
    for (const gone of subtree(topic)) {
      for (const each of topics) each.isDropped ||= each.holder === gone;
      handOver(gone, root);
    }
  },
};

function buildTree() {
  for (const topic of topics) {
    const { label, custom, holder, ownSize } = topic.fitted;
    Object.assign(topic, { label, custom, holder, ownSize, parent: null, isDropped: false });
    Object.assign(topic, { children: [], members: [topic] });
    if (topic !== root && !topic.hidden) attach(topic, topic.fitted.parent.fitted.holder);
  }
  const hadChildren = new Set(topics.filter((topic) => topic.children.length));
  for (const edit of edits) OPERATIONS[edit.op](edit);
  for (const topic of subtree(root).slice(1).reverse()) {
    if (topic.children.length || topic.ownSize || !hadChildren.has(topic)) continue;
    handOver(topic, topic.parent);
    attach(topic, null);
  }

  countRows("size", allRows);
  const fork = subtree(root).find((topic) => topic.children.length > 1);
  for (const topic of subtree(root)) {
    topic.children.sort((a, b) => b.size - a.size || a.id - b.id);
    topic.indent = lineage(topic).length - 1;
    const isOnlyChild = topic.indent > 1 && topic.parent.children.length === 1;
    if (isOnlyChild && !topic.custom && topic.parent.custom) topic.label = topic.parent.label;
    const inherits = fork && topic.indent > lineage(fork).length;
    topic.colour = inherits ? topic.parent.colour : topic.fitted.colour;
  }
}

/** The topics that `topic` can be merged with or moved under. */
function targetsOf(op, topic) {
  const own = new Set(subtree(topic));
  const others = subtree(root).filter((other) => !own.has(other));
  if (op === "move") return others.filter((o) => o !== topic.parent && o.children.length);
  const above = new Set(lineage(topic));
  const isAlike = (o) => (o.children.length && topic.children.length) || hasSubtopics(o) === hasSubtopics(topic);
  return others.filter((o) => !above.has(o) && isAlike(o));
}

/** A tree must keep one leaf. */
const canDrop = (topic) => lineage(topic.parent).some((above) => above.children.length > 1);

function setEdits(list) {
  const place = lineage(state.chosen);
  edits = list;
  buildTree();
  recount();
  forgetList();
  const kept = place.findLast((topic) => !topic.isDropped);
  update({ chosen: topicFor(kept.id) }, "replace");
}

function saveEdits(list, redoable) {
  undone = redoable;
  try {
    localStorage.setItem(STORAGE_KEY, JSON.stringify(list));
  } catch {
    areEditsKept = false; // a notebook's frame has no storage
  }
  setEdits(list);
}

function storedEdits() {
  try {
    return JSON.parse(localStorage.getItem(STORAGE_KEY)) ?? [];
  } catch {
    return [];
  }
}

const addEdit = (edit) => saveEdits([...edits, edit], []);
const undo = () => edits.length && saveEdits(edits.slice(0, -1), [...undone, edits.at(-1)]);
const redo = () => undone.length && saveEdits([...edits, undone.at(-1)], undone.slice(0, -1));
const editsAsJson = () => `[${edits.map((edit) => JSON.stringify(edit)).join(",\n ")}]\n`;
