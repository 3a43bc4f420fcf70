// The overview: a treemap of the two levels below the topic that is zoomed to.

const TILE_HEADER = 25;
const SMALLEST_MEAN_TILE = 1500; // square pixels; below it, a parent's own words say more
let tiles = [];

/** Tiles for the children of `parent` and, where there is room, for theirs. */
function layOut(parent, box, { isFlat = phone.matches, nested = false } = {}) {
  // A topic that the filters empty keeps a sliver, and the chosen one enough to be seen.
  const areaOf = (topic) => topic.size || (topic === state.chosen ? 0.05 * parent.size || 1 : 0);
  const members = parent.children.filter(areaOf).sort((a, b) => areaOf(b) - areaOf(a));
  const sizes = members.length ? members.map(areaOf) : [1];
  const boxes = squarify(sizes, box, nested || isFlat ? 2.2 : 1.4);
  return (members.length ? members : [parent]).flatMap((topic, i) => {
    const crowded = Math.min(boxes[i].width, boxes[i].height) < 16;
    const own = inset(boxes[i], crowded ? 0.5 : nested ? 1 : 2.5);
    const room = own.width > 90 && own.height > 60 ? own.width * (own.height - TILE_HEADER) : 0;
    const n = topic.children.filter(areaOf).length;
    const isFamily = !nested && !isFlat && n > 0 && room > n * SMALLEST_MEAN_TILE;
    const isRoomy = !nested && !isFamily && own.width > 130 && own.height > 90;
    const tile = { topic, box: own, isFamily, isRoomy };
    if (!(own.width > 0 && own.height > 0)) return [];
    return isFamily ? [tile, ...layOut(topic, inset(own, 3, TILE_HEADER), { nested: true })] : [tile];
  });
}

function makeTile(topic) {
  const tile = button(topic.isOther ? "tile apart" : "tile", ({ ctrlKey, metaKey }) =>
    (state.isEditing && (ctrlKey || metaKey) ? toggleTick : chooseInOverview)(topic),
  );
  tile.dataset.topic = topic.id;
  tile.onkeydown = (event) => {
    // A family's children cover all of it but its heading.
    const boxes = tiles.map(({ box, isFamily }) => (isFamily ? { ...box, height: TILE_HEADER } : box));
    const from = boxes[tiles.findIndex((each) => each.topic === topic)];
    const go = (axis, sign) => () => tiles[neighbour(boxes, from, axis, sign)]?.topic.tile.focus();
    onKey(event, {
      ArrowRight: go("x", 1),
      ArrowDown: go("y", 1),
      ArrowLeft: go("x", -1),
      ArrowUp: go("y", -1),
      Escape: () => chooseInOverview(zoomed().parent ?? root, zoomed()),
      ...editingKeys(topic),
    });
  };
  return tile;
}

const ruler = element("canvas").getContext("2d");
const FONT_FAMILY = getComputedStyle(document.body).fontFamily;

function linesTaken(text, font, width) {
  ruler.font = `${font} ${FONT_FAMILY}`;
  let [lines, used] = [1, 0];
  for (const word of text.split(" ")) {
    const length = ruler.measureText(word).width;
    if (used && used + length > width) [lines, used] = [lines + 1, 0];
    used += length + ruler.measureText(" ").width;
    for (; used > width && UNSPACED.test(word); used -= width) lines++;
  }
  return lines;
}

/** The label, and under it the size and as many other words as fit. */
function tileText(topic, { width, height }, isFamily, isRoomy) {
  const [lineHeight, font, margins] = isRoomy ? [18, "600 13.5px", 17] : [14, "11.5px", 7]; // as in page.css
  const lines = isFamily ? 1 : Math.floor((height - (isRoomy ? 12 : 4)) / lineHeight);
  if (width < 40 || lines < 1) return [];
  const name = element("b", "", nameOf(topic));
  name.style.setProperty("--lines", lines);
  const spare = lines - linesTaken(nameOf(topic), font, width - margins);
  if (spare < 1) return [name];
  const size = element("span", "count", sizeText(topic));
  if (spare < 2 || width < 90) return [name, size];
  const label = fold(topic.label);
  const others = topic.isOther ? [] : spelledOut(topic, "distinctive").map(([word]) => word);
  const rest = element("span", "", others.filter((word) => !label.includes(fold(word))).join(", "));
  rest.style.setProperty("--lines", spare - 1);
  return [name, size, rest];
}

function drawOverview(animated = true) {
  const map = byId("map");
  map.classList.toggle("animated", animated && data.topics.length < 500);
  const box = { x: 0, y: 0, width: map.clientWidth, height: map.clientHeight };
  tiles = box.width && box.height ? layOut(zoomed(), box) : [];
  const tabStop = tiles.find(({ topic }) => topic === state.chosen) ?? tiles[0];
  for (const { topic, box, isFamily, isRoomy } of tiles) {
    const tile = (topic.tile ??= makeTile(topic));
    const [left, top, width, height] = [box.x, box.y, box.width, box.height].map((n) => `${n}px`);
    Object.assign(tile.style, { left, top, width, height });
    tile.style.setProperty("--colour", topic.colour);
    tile.title = tile.ariaLabel = `${nameOf(topic)} (${counted(topic.size, "document")})`;
    tile.tabIndex = topic === tabStop.topic ? 0 : -1;
    tile.ariaCurrent = topic === state.chosen;
    tile.classList.toggle("family", isFamily);
    tile.classList.toggle("opens", topic.children.length > 0);
    tile.classList.toggle("dim", !isListed(topic));
    tile.classList.toggle("ticked", state.ticked.has(topic));
    tile.classList.toggle("roomy", isRoomy);
    tile.replaceChildren(...tileText(topic, box, isFamily, isRoomy));
  }
  reconcile(
    map,
    tiles.map(({ topic }) => topic.tile),
  );
  const crumbs = lineage(zoomed()).map((topic) => {
    topic.crumb ??= button("", () => choose(topic));
    return Object.assign(topic.crumb, { textContent: nameOf(topic) });
  });
  reconcile(byId("crumbs"), crumbs);
}

function chooseInOverview(topic, toFocus = topic) {
  choose(topic);
  const tile = toFocus.tile?.isConnected ? toFocus.tile : byId("map").querySelector('[tabindex="0"]');
  tile?.focus({ preventScroll: true });
}
