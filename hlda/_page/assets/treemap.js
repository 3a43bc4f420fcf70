// Squarified treemaps (Bruls, Huizing and van Wijk): geometry only.

/** Cut `box` into a box for each of `sizes` (all positive), about `aspect` times as wide as tall. */
function squarify(sizes, box, aspect) {
  let { x, y, width, height } = box;
  const scale = (width * height) / sizes.reduce((sum, size) => sum + size, 0);
  const areas = sizes.map((size) => size * scale);
  const boxes = [];
  while (boxes.length < areas.length) {
    const upright = width > height * aspect;
    const side = upright ? height : width;
    const first = boxes.length;
    const worstShape = (total, last) => {
      const ideal = (total / side) ** 2 * (upright ? 1 / aspect : aspect);
      return Math.max(areas[first] / ideal, ideal / areas[last]);
    };
    let last = first;
    let total = areas[first];
    while (
      last + 1 < areas.length &&
      worstShape(total + areas[last + 1], last + 1) <= worstShape(total, last)
    ) {
      total += areas[++last];
    }

    const thickness = total / side;
    let offset = 0;
    for (const area of areas.slice(first, last + 1)) {
      const length = area / thickness;
      boxes.push(
        upright
          ? { x, y: y + offset, width: thickness, height: length }
          : { x: x + offset, y, width: length, height: thickness },
      );
      offset += length;
    }
    if (upright) [x, width] = [x + thickness, width - thickness];
    else [y, height] = [y + thickness, height - thickness];
  }
  return boxes;
}

function inset({ x, y, width, height }, margin, top = margin) {
  return { x: x + margin, y: y + top, width: width - 2 * margin, height: height - margin - top };
}

/** The position of the box that is next to `from` along `axis` ("x" or "y"), in direction `sign`. */
function neighbour(boxes, from, axis, sign) {
  const span = (box, along) => (along === "x" ? [box.x, box.x + box.width] : [box.y, box.y + box.height]);
  const across = axis === "x" ? "y" : "x";
  const [[start, end], [low, high]] = [span(from, axis), span(from, across)];
  const costs = boxes.map((box) => {
    const [[otherStart, otherEnd], [otherLow, otherHigh]] = [span(box, axis), span(box, across)];
    const gap = sign > 0 ? otherStart - end : start - otherEnd;
    const overlap = Math.min(high, otherHigh) - Math.max(low, otherLow);
    // Of those that touch, the one that shares the longest edge.
    return gap < -0.5 || overlap <= 0 ? Infinity : gap - overlap / (high - low);
  });
  const least = Math.min(...costs);
  return least < Infinity ? costs.indexOf(least) : -1;
}
