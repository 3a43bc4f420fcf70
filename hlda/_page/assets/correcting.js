// What a person can do to topics and documents, as edits, and the questions that come first.

const quoted = (topics) => (topics.length === 1 ? `“${nameOf(topics[0])}”` : counted(topics.length, "topic"));
const sizeOf = (topics) => total(topics.map(({ fullSize }) => fullSize));
const withAll = (topics) => `, with all ${counted(sizeOf(topics), "document")}.`;
const addEdits = (more, message, pick) => changeEdits([...edits, ...more], message, pick);
const canMoveRows = Boolean(documents?.hashes);

function openNewest() {
  const topic = topicFor(draft.byId.length - 1);
  state.open.add(topic);
  return topic;
}

/** The ticked topics, without those that lie below another. */
function tickedTopics() {
  const isInside = (topic) => lineage(topic.parent).some((above) => state.ticked.has(above));
  return subtree(root).filter((topic) => state.ticked.has(topic) && !isInside(topic));
}

function toggleTick(topic) {
  if (!isReal(topic) || topic === root) return;
  const ticked = new Set(state.ticked);
  update({ ticked: ticked.delete(topic) ? ticked : ticked.add(topic) }, null);
}

const outside = (topics) =>
  subtree(root).filter((t) => isReal(t) && !lineage(t).some((above) => topics.includes(above)));
const moveTargets = (topics) => outside(topics).filter((target) => topics.some(({ parent }) => parent !== target));

/** A leaf is merged into a leaf. To join a branch, it is moved. */
function mergeTargets(topics) {
  const hasBranch = topics.some((topic) => topic.other);
  return outside(topics).filter((target) => target !== root && (hasBranch || !target.other));
}

function moveTopics(topics, under) {
  const moves = topics
    .filter(({ parent }) => parent !== under)
    .map(({ id }) => ({ op: "move", topic: id, under: under.id }));
  state.open.add(under);
  addEdits(moves, `Moved ${quoted(topics)} under ${quoted([under])}${withAll(topics)}`);
}

/** A merge keeps the branch nearest the root, so the others are first put where `host` is the one kept. */
function mergeTopics(topics, host) {
  const first = topics
    .filter((topic) => topic.other)
    .flatMap(({ id, indent }) => {
      if (!host.other) return [{ op: "fold", topic: id }];
      return indent < host.indent ? [{ op: "move", topic: id, under: host.id }] : [];
    });
  const merge = { op: "merge", topics: [host, ...topics].map(({ id }) => id) };
  addEdits([...first, merge], `Merged ${quoted(topics)} into ${quoted([host])}${withAll(topics)}`, () =>
    topicFor(host.id),
  );
}

/** Other is then chosen: it shows where the documents went, and a second click finds nothing to drop. */
function dropTopics(topics, pick = () => topicFor(OTHER)) {
  const drops = topics.map(({ id }) => ({ op: "drop", topic: id }));
  addEdits(drops, `Dropped ${quoted(topics)} into Other${withAll(topics)}`, pick);
}

/** `target` is a topic, or the `as` and `under` of a new one. */
function moveRows(rows, target) {
  const hashes = new Set(rows.map(hashOf).filter(Boolean));
  if (!hashes.size) return announce("A blank row cannot be moved.");
  const place = target.isOther ? target.parent.id || OTHER : target.id;
  const edit = { op: "assign", hashes: [...hashes], ...(target.as ? target : { topic: place }) };
  const nChosen = rows.filter(hashOf).length;
  const nCopies = allRows.filter((row) => hashes.has(hashOf(row))).length - nChosen;
  const copies = nCopies ? `, and ${number(nCopies)} more with the same text,` : "";
  if (target.as) for (const above of lineage(topicFor(target.under))) state.open.add(above);
  addEdits([edit], `Moved ${counted(nChosen, "document")}${copies} to “${target.as ?? nameOf(target)}”.`);
}

function askWhereRowsGo(rows) {
  const homes = new Set(rows.map((row) => topicOfRow[row]));
  const leaves = subtree(root).filter((topic) => isReal(topic) && !topic.other);
  const isNear = ({ parent }) => parent === zoomed();
  const targets = [root.other, ...leaves.sort((a, b) => isNear(b) - isNear(a))];
  const parents = [...new Set([root, zoomed()])];
  const create = (as, under) => as && moveRows(rows, { as, under: under.id });
  const asNew = (name) =>
    (name ? parents : []).map((under) => {
      const line = {
        name: `New topic “${name}”`,
        where: under === root ? "At the top" : `Under ${pathOf(under)}`,
        colour: under.colour,
      };
      return choice(() => create(name, under), line);
    });
  const elsewhere = targets.filter((topic) => topic && !(homes.size === 1 && homes.has(topic)));
  const picked = topicPicker(elsewhere, (topic) => moveRows(rows, topic), asNew, "Find a topic, or name a new one");
  const askName = () =>
    askForText({ title: "New topic", verb: "Create", ariaLabel: "Name" }, (name) => create(name, root));
  showDialog(
    `Move ${counted(rows.length, "document")} to`,
    ...picked,
    buttonRow(button("control", askName, "New topic…")),
  );
}

/** If a filter or a search hides some documents of `topics`: those that it shows, and a warning. */
function narrowing(topics) {
  const rows = topics.flatMap(shownRows);
  if (!documents || rows.length === sizeOf(topics)) return null;
  const text = `This takes all ${counted(sizeOf(topics), "document")}, not only the ${number(rows.length)} shown.`;
  return { rows: canMoveRows ? rows : [], note: element("p", "warning", text) };
}

function askForTarget(title, topics, targets, done) {
  const { rows = [], note } = narrowing(topics) ?? {};
  const instead =
    rows.length > 0 && button("control", () => askWhereRowsGo(rows), `Move only the ${number(rows.length)} shown…`);
  showDialog(title, note, ...topicPicker(targets, done), instead && buttonRow(instead));
}

function askToMerge(topics) {
  const into = (host) =>
    mergeTopics(
      topics.filter((topic) => topic !== host),
      host,
    );
  const isSibling = ({ parent }) => parent === topics[0].parent;
  if (topics.length > 1) askForTarget(`Merge ${quoted(topics)}, keeping the name of`, topics, [...topics], into);
  else
    askForTarget(
      `Merge ${quoted(topics)} into`,
      topics,
      mergeTargets(topics).sort((a, b) => isSibling(b) - isSibling(a)),
      into,
    );
}

function askToMove(topics) {
  const targets = moveTargets(topics).sort((a, b) => !a.other - !b.other);
  askForTarget(`Move ${quoted(topics)} under`, topics, targets, (under) => moveTopics(topics, under));
}

function askToDrop(topics) {
  const { rows, note } = narrowing(topics) ?? {};
  if (!note) return dropTopics(topics);
  const shown =
    rows.length > 0 &&
    closing("control", () => moveRows(rows, root.other), `Send the ${number(rows.length)} shown to Other`);
  const all = closing("primary", () => dropTopics(topics), `Drop all ${number(sizeOf(topics))}`);
  showDialog(
    `Drop ${quoted(topics)}`,
    note,
    buttonRow(
      closing("control", () => {}, "Cancel"),
      shown,
      all,
    ),
  );
}

function askToGroup(topics) {
  askForText(
    { title: `Group ${quoted(topics)} under a new parent`, verb: "Group", ariaLabel: "Name", placeholder: "Name" },
    (as) => {
      const edit = { op: "group", topics: topics.map(({ id }) => id), ...(as && { as }) };
      addEdits([edit], `Grouped ${quoted(topics)}${withAll(topics)}`, openNewest);
    },
  );
}

function askForName([topic]) {
  const box = { title: `Rename ${quoted([topic])}`, verb: "Rename", ariaLabel: "Name", value: topic.label };
  askForText({ ...box, note: topic.custom && "Leave it blank for the automatic name." }, (to) => {
    if (to !== topic.custom)
      addEdits([{ op: "rename", topic: topic.id, to }], to ? `Renamed to “${to}”.` : "The name is automatic again.");
  });
}

function askForDescription([topic]) {
  const box = {
    title: `Describe ${quoted([topic])}`,
    verb: "Save",
    ariaLabel: "Description",
    value: topic.description ?? "",
  };
  askForText({ ...box, placeholder: "One sentence on what belongs here" }, (as) => {
    if (as !== topic.description)
      addEdits([{ op: "describe", topic: topic.id, as }], as ? "Described." : "The description is gone.");
  });
}

function askToSplit([topic]) {
  if (topic.split)
    return changeEdits(
      edits.filter((edit) => edit !== topic.split),
      "The split is cancelled.",
    );
  const note = "Only the model can find the parts, so the split waits for hlda edit.";
  const box = { inputMode: "numeric", value: 2, ariaLabel: "Parts" };
  askForText(
    { title: `Split ${quoted([topic])} into how many parts?`, verb: "Ask for the split", note, ...box },
    (parts) => {
      const into = Number(parts);
      if (!Number.isInteger(into) || into < 2 || into > topic.fullSize)
        return announce(`A split has from 2 to ${number(topic.fullSize)} parts.`);
      addEdits([{ op: "split", topic: topic.id, into }], `${quoted([topic])} is waiting for hlda edit to split it.`);
    },
  );
}

const foldTopic = ([topic]) =>
  addEdits([{ op: "fold", topic: topic.id }], `Folded ${quoted([topic])} into one topic${withAll([topic])}`);
const areBelowRoot = (topics) => !topics.includes(root);
const isOne = (topics) => topics.length === 1;

// By name: the key that does it in the tree, whether it suits some topics, and what it does to them.
const ACTIONS = {
  rename: { key: "F2", suits: isOne, run: askForName },
  describe: { key: "d", suits: isOne, run: askForDescription },
  merge: { key: "j", suits: (topics) => topics.length > 1 || mergeTargets(topics).length > 0, run: askToMerge },
  move: { key: "m", suits: (topics) => moveTargets(topics).length > 0, run: askToMove },
  group: { key: "g", suits: areBelowRoot, run: askToGroup },
  fold: {
    key: "f",
    suits: (topics) => isOne(topics) && areBelowRoot(topics) && Boolean(topics[0].other),
    run: foldTopic,
  },
  split: { key: "s", suits: (topics) => isOne(topics) && areBelowRoot(topics) && sizeOf(topics) > 1, run: askToSplit },
  drop: { key: "Delete", suits: (topics) => outside(topics).some((topic) => !topic.other), run: askToDrop },
};

const canAct = (name, topics) => topics.length > 0 && topics.every(isReal) && ACTIONS[name].suits(topics);
const act = (name, topics) => canAct(name, topics) && ACTIONS[name].run(topics);

/** The keys that act, while editing, on the ticked topics or else on `topic`. */
function editingKeys(topic) {
  if (!state.isEditing) return {};
  const topics = () => (state.ticked.size ? tickedTopics() : [topic]);
  const keys = Object.entries(ACTIONS).map(([name, { key }]) => [key, () => act(name, topics())]);
  return { ...Object.fromEntries(keys), x: () => toggleTick(topic) };
}

function drawEditing() {
  const ticked = tickedTopics();
  document.body.classList.toggle("editing", state.isEditing);
  byId("edit").textContent = state.isEditing ? "Done" : "Edit";
  byId("editing").hidden = !state.isEditing;
  byId("undo").disabled = !canUndo();
  byId("redo").disabled = !laterLists.length;
  byId("export").disabled = !edits.length;
  byId("export").textContent = edits.length ? `Export ${counted(edits.length, "edit")}` : "Export";
  byId("actions").hidden = !state.isEditing || !isReal(state.chosen);
  byId("ticked").hidden = !ticked.length;
  byId("n-ticked").textContent = `${counted(ticked.length, "topic")} ticked`;
  byId("split").textContent = state.chosen.split ? "Cancel split" : "Split";
  for (const name of state.isEditing ? Object.keys(ACTIONS) : []) {
    if (byId(name)) byId(name).disabled = !canAct(name, [state.chosen]);
    if (byId(`${name}-ticked`)) byId(`${name}-ticked`).disabled = !canAct(name, ticked);
  }
}
