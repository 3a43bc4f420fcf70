// The collapsible tree.

/** A search lists the way to each match, and to the chosen topic. */
function isListed(topic) {
  return !state.found || state.found.lit.has(topic) || lineage(state.chosen).includes(topic);
}

const listedChildren = (topic) => topic.children.filter(isListed);

function listedTopics() {
  const from = (topic) => [topic, ...(openTopics().has(topic) ? listedChildren(topic).flatMap(from) : [])];
  return [...from(root), ...(emptyTopic.ownSize && isListed(emptyTopic) ? [emptyTopic] : [])];
}

function sizeText({ hits, size }) {
  return state.found?.isByNumber === false && documents ? `${number(hits)} of ${number(size)}` : number(size);
}

function makeListItem(topic) {
  const [twist, tick] = [element("span", "twist"), element("span", "tick")];
  const item = element(
    "div",
    isReal(topic) ? "row" : "row apart",
    twist,
    element("span", "name"),
    element("span", "count"),
    tick,
  );
  setAttributes(item, { role: "treeitem", "data-topic": topic.id });
  item.onclick = (event) => {
    if (event.target === twist && topic.children.length) return toggle(topic);
    if (state.isEditing && (event.target === tick || event.ctrlKey || event.metaKey)) return toggleTick(topic);
    openTopics().add(topic);
    choose(topic);
  };
  item.onkeydown = (event) => onTreeKey(event, topic);
  return item;
}

function drawTree() {
  const listed = listedTopics();
  const tabStop = lineage(state.chosen).findLast((topic) => listed.includes(topic));
  for (const topic of listed) {
    const item = (topic.listItem ??= makeListItem(topic));
    const [, name, count] = item.children;
    if (name.textContent !== nameOf(topic)) name.textContent = nameOf(topic);
    count.textContent = sizeText(topic);
    item.style.setProperty("--indent", topic.indent);
    item.style.setProperty("--colour", topic.colour);
    item.tabIndex = topic === tabStop ? 0 : -1;
    item.ariaLevel = topic.indent + 1;
    item.ariaPosInSet = (topic.parent?.children.indexOf(topic) ?? 0) + 1;
    item.ariaSetSize = topic.parent?.children.length ?? 1;
    item.ariaSelected = topic === state.chosen;
    item.ariaChecked = state.isEditing && isReal(topic) && topic !== root ? state.ticked.has(topic) : null;
    item.classList.toggle("waits", Boolean(topic.split));
    item.ariaExpanded = topic.children.some(isListed) ? openTopics().has(topic) : null;
    item.classList.toggle("dim", state.found ? !state.found.matches.has(topic) : !topic.size);
  }
  reconcile(
    byId("tree"),
    listed.map((topic) => topic.listItem),
  );
}

/** Closing the branch that holds the chosen topic chooses the branch, so that a row still shows it. */
function openOnly(open) {
  openTopics().clear();
  for (const topic of open) openTopics().add(topic);
  const closed = lineage(state.chosen.parent).find((above) => !openTopics().has(above));
  if (closed) update({ chosen: closed });
  else drawTree();
}

function toggle(topic) {
  const open = new Set(openTopics());
  openOnly(open.delete(topic) ? open : open.add(topic));
}

function onTreeKey(event, topic) {
  const listed = listedTopics();
  const at = listed.indexOf(topic);
  const [child] = listedChildren(topic);
  const isOpen = child && openTopics().has(topic);
  const go = (target) => {
    if (!target) return;
    update({ chosen: target });
    target.listItem.focus();
  };
  onKey(event, {
    ArrowDown: () => go(listed[at + 1]),
    ArrowUp: () => go(listed[at - 1]),
    Home: () => go(root),
    End: () => go(listed.at(-1)),
    ArrowRight: () => (child && !isOpen ? toggle(topic) : go(child)),
    ArrowLeft: () => (isOpen ? toggle(topic) : go(topic.parent)),
    Enter: () => topic.listItem.click(),
    " ": () => (state.isEditing ? toggleTick : toggle)(topic),
    ...editingKeys(topic),
  });
}
