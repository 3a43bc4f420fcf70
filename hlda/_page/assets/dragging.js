// Dragging topics and documents onto a topic, with a mouse or a pen. A finger scrolls instead.

const DRAG_START = 8; // pixels
const SCROLL_EDGE = 36;
const DRAG_TARGETS = ".row, .tile";
let drag = null;

const topicAt = (node) => shownTopics().find(({ id }) => String(id) === node?.dataset.topic);

/** What a press on `node` picks up: the ticked ones, if it is on one of them. */
function loadAt(node) {
  const topic = topicAt(node.closest(DRAG_TARGETS));
  if (topic && isReal(topic) && topic !== root) return { topics: state.ticked.has(topic) ? tickedTopics() : [topic] };
  const row = Number(node.closest(".heading")?.closest("li").dataset.row);
  if (canMoveRows && row >= 0) return { rows: state.tickedRows.has(row) ? [...state.tickedRows] : [row] };
  return null;
}

/** The words for letting go on `target` and what that does, or null if nothing. */
function dropOn({ topics, rows }, target) {
  if (!target || target === emptyTopic) return null;
  const name = quoted([target]);
  if (rows) return target.other ? null : [`Move to ${name}`, () => moveRows(rows, target)];
  if (target.isOther)
    return target === root.other && canAct("drop", topics) ? ["Drop into Other", () => askToDrop(topics)] : null;
  if (!moveTargets(topics).includes(target)) return null;
  return target.other
    ? [`Move under ${name}`, () => moveTopics(topics, target)]
    : [`Merge into ${name}`, () => mergeTopics(topics, target)];
}

function endDrag() {
  drag?.over?.classList.remove("target");
  byId("ghost").hidden = true;
  document.body.classList.remove("dragging");
  drag = null;
}

document.onpointerdown = (event) => {
  const load = state.isEditing && event.button === 0 && event.pointerType !== "touch" && loadAt(event.target);
  drag = load ? { load, x: event.clientX, y: event.clientY } : null;
};

document.onpointermove = ({ clientX: x, clientY: y }) => {
  if (!drag || !(drag.hasMoved ||= Math.hypot(x - drag.x, y - drag.y) > DRAG_START)) return;
  const { load } = drag;
  const under = document.elementFromPoint(x, y);
  if (under?.closest("#sidebar")) {
    const { top, bottom } = byId("tree").getBoundingClientRect();
    byId("tree").scrollTop += Math.max(y - bottom + SCROLL_EDGE, 0) + Math.min(y - top - SCROLL_EDGE, 0);
  }
  drag.over?.classList.remove("target");
  drag.over = under?.closest(DRAG_TARGETS);
  drag.result = dropOn(load, topicAt(drag.over));
  if (drag.result) drag.over.classList.add("target");
  const carried = load.rows
    ? counted(load.rows.length, "document")
    : `${quoted(load.topics)} (${number(sizeOf(load.topics))})`;
  byId("ghost").replaceChildren(element("b", "", carried), drag.result?.[0] ?? "");
  Object.assign(byId("ghost"), { hidden: false }).style.translate = `${x + 14}px ${y + 10}px`;
  document.body.classList.add("dragging");
};

document.onpointerup = () => {
  const { hasMoved, result } = drag ?? {};
  endDrag();
  if (!hasMoved) return;
  const swallow = (click) => click.stopPropagation(); // the click that ends a drag chooses nothing
  addEventListener("click", swallow, true);
  setTimeout(() => removeEventListener("click", swallow, true));
  result?.[1]();
};
document.onpointercancel = endDrag;
document.ondragstart = (event) => drag && event.preventDefault(); // selected text would be dragged instead
