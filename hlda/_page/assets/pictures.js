// The overview and a split as pictures for a slide: SVG on white, which PNG is drawn from.

const SLIDE = { width: 1280, height: 720, margin: 40, top: 104 };
const [INK, SOFT_INK, RULE] = ["#1b212c", "#586173", "#e1e4ea"];
const SLIDE_FONT = "Arial, Helvetica, sans-serif";
const NOT_XML = /[\0-\x1f\ufffe\uffff]/g;

function shape(tag, attributes, ...content) {
  const node = setAttributes(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes);
  node.append(...content);
  return node;
}

function lettering(text, x, y, size, attributes = {}) {
  return shape(
    "text",
    { x, y, "font-size": size, fill: INK, ...attributes },
    text.replace(NOT_XML, " ").toWellFormed(),
  );
}

/** At most `most` lines of `text`, each within `width`. An ellipsis stands for what is left out. */
function wrapped(text, font, width, most = 1) {
  ruler.font = `${font} ${SLIDE_FONT}`;
  const fits = (line) => ruler.measureText(line.trimEnd()).width <= width;
  const lines = [""];
  for (const word of text.match(new RegExp(`${UNSPACED_CLASS}|[\\S--${UNSPACED_CLASS}]+\\s*|\\s+`, "gv")) ?? []) {
    if (lines.at(-1) && lines.length < most && !fits(lines.at(-1) + word)) lines.push("");
    lines[lines.length - 1] += word;
  }
  return lines.map((line) => {
    const letters = [...line.trimEnd()];
    while (!fits(line) && letters.length && !fits(`${letters.join("")}…`)) letters.pop();
    return fits(line) ? line.trimEnd() : `${letters.join("")}…`;
  });
}

function slide(title, subtitle, shapes) {
  const { width, height, margin } = SLIDE;
  const narrowing = [
    ...filterTexts(),
    state.query && `search: ${state.query}`,
    state.isByTags && "counted by tags",
  ].filter(Boolean);
  const line = (text, font) => wrapped(text, font, width - 2 * margin)[0];
  return shape(
    "svg",
    { width, height, viewBox: `0 0 ${width} ${height}`, "font-family": SLIDE_FONT },
    shape("rect", { width, height, fill: "#fff" }),
    lettering(line(title, "bold 28px"), margin, 54, 28, { "font-weight": "bold" }),
    lettering(line([subtitle, ...narrowing].join(" · "), "16px"), margin, 82, 16, { fill: SOFT_INK }),
    ...shapes,
  );
}

function overviewPicture() {
  const { width, height, margin, top } = SLIDE;
  const topic = zoomed();
  const area = { x: margin, y: top, width: width - 2 * margin, height: height - top - margin };
  const shapes = layOut(topic, area, { isFlat: false }).flatMap(({ topic, box, isFamily, isRoomy }) => {
    const [size, bold] = isRoomy ? [17, "bold"] : isFamily ? [14, "bold"] : [12, "normal"];
    const room = box.width < 44 ? 0 : isFamily ? 1 : Math.floor((box.height - 6) / (1.2 * size));
    const count = sizeText(topic);
    const name =
      room < 1 ? [] : wrapped(nameOf(topic), `${bold} ${size}px`, box.width - 12 - isFamily * 9 * count.length, room);
    const at = (line) => [box.x + 6, box.y + 3 + size + 1.2 * size * line];
    const [countAt, anchor] = isFamily ? [[box.x + box.width - 6, at(0)[1]], "end"] : [at(name.length), "start"];
    return [
      shape("rect", { ...box, rx: 5, fill: topic.colour, "fill-opacity": isFamily ? 0.12 : 0.3 }),
      ...name.map((line, i) => lettering(line, ...at(i), size, { "font-weight": bold })),
      ...(isFamily || name.length < room ? [lettering(count, ...countAt, size - 1, { "text-anchor": anchor })] : []),
    ];
  });
  const title = topic === root ? document.title : nameOf(topic);
  return slide(title, `${counted(topic.size, "document")} · area shows documents`, shapes);
}

/** Columns over periods, and otherwise a bar for each of the first groups. */
function splitPicture() {
  const { width, height, margin, top } = SLIDE;
  const split = currentSplit();
  const { column, isShare, highest, reach } = split;
  const isTrend = split.periods.length > 1;
  const groups = isTrend ? split.periods : split.groups.slice(0, 20);
  const [left, right] = isTrend ? [margin + 56, width - margin] : [margin + 240, width - margin - 190];
  const [upper, lower] = [top + 16, height - margin - (isTrend ? 28 : 0)];
  const step = Math.min((isTrend ? right - left : lower - upper) / groups.length, isTrend ? Infinity : 72);
  const line = (x1, y1, x2, y2, stroke, more) => shape("line", { x1, y1, x2, y2, stroke, ...more });
  const soft = (anchor) => ({ fill: SOFT_INK, "text-anchor": anchor });
  const fillOf = ({ isThin }) => ({ fill: state.chosen.colour, "fill-opacity": isThin ? 0.3 : 0.85, rx: 2 });

  const asColumn = (group, i) => {
    const [x, y] = [left + (i + 0.5) * step, (value) => lower - reach(value) * (lower - upper)];
    const hasName = i % Math.ceil(110 / step) === 0;
    return [
      shape("rect", {
        x: x - 0.38 * step,
        y: y(group.value),
        width: 0.76 * step,
        height: lower - y(group.value),
        ...fillOf(group),
      }),
      isShare && line(x, y(group.low), x, y(group.high), group.isThin ? RULE : SOFT_INK),
      column.breaks.includes(i) && line(x - step / 2, upper, x - step / 2, lower, SOFT_INK, { "stroke-dasharray": 4 }),
      hasName && lettering(group.name, x, lower + 24, 15, soft("middle")),
    ];
  };
  const asBar = (group, i) => {
    const [x, y] = [(value) => left + reach(value) * (right - left), upper + (i + 0.5) * step];
    return [
      lettering(wrapped(group.name, "17px", 225)[0], left - 12, y + 6, 17, { "text-anchor": "end" }),
      shape("rect", {
        x: left,
        y: y - 0.34 * step,
        width: x(group.value) - left,
        height: 0.68 * step,
        ...fillOf(group),
      }),
      isShare && line(x(group.low), y, x(group.high), y, group.isThin ? RULE : SOFT_INK),
      lettering(
        `${isShare ? `${percent(group.value)} · ` : ""}${group.figure}`,
        width - margin,
        y + 6,
        16,
        soft("end"),
      ),
    ];
  };
  const rules = (isTrend ? [0, 0.5, 1] : []).flatMap((part) => {
    const [y, value] = [lower - part * (lower - upper), part * highest];
    return [
      line(left, y, right, y, RULE),
      lettering(isShare ? percent(value) : number(value), left - 8, y + 5, 15, soft("end")),
    ];
  });
  const notes = [
    isShare ? `Share of documents by ${column.name}, with 95% intervals` : `Documents by ${column.name}`,
    groups.some(({ isThin }) => isThin) && "pale bars rest on few documents",
    !isTrend && groups.length < split.nGroups && `${groups.length} of ${number(split.nGroups)} groups`,
  ];
  const shapes = [...rules, ...groups.flatMap(isTrend ? asColumn : asBar)];
  return slide(nameOf(state.chosen), notes.filter(Boolean).join(" · "), shapes.filter(Boolean));
}

async function downloadPicture(name, picture, format) {
  const source = new XMLSerializer().serializeToString(picture);
  if (format === "svg") return download(`${name}.svg`, "image/svg+xml", [source]);
  const image = Object.assign(new Image(), { src: `data:image/svg+xml,${encodeURIComponent(source)}` });
  await image.decode();
  const canvas = Object.assign(element("canvas"), { width: 2 * SLIDE.width, height: 2 * SLIDE.height });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  canvas.toBlob((blob) => download(`${name}.png`, "image/png", [blob]));
}
