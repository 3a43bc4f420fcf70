// The differences that chance does not explain: the twin of `hlda.trends.findings`. It needs no page.

const RISK = 0.05; // of any false finding among all the comparisons
const LONGEST_SPIKE = 3; // periods

/** Clopper and Pearson's lower limit: the share at which `k` or more of `n` has probability `tail`. */
function exactLow(k, n, tail) {
  if (!k) return 0;
  let logWays = 0;
  for (let i = 1; i <= Math.min(k, n - k); i++) logWays += Math.log((n - i + 1) / i);
  let [low, high] = [0, k / n];
  for (let step = 0; step < 44; step++) {
    const p = (low + high) / 2;
    let [sum, term] = [0, Math.exp(logWays + k * Math.log(p) + (n - k) * Math.log1p(-p))];
    for (let i = k; term > 1e-15 * sum; i++) [sum, term] = [sum + term, (term * (n - i) * p) / ((i + 1) * (1 - p))];
    if (sum < tail) low = p;
    else high = p;
  }
  return low;
}

/** Each run of groups to set against the rest: a group, or for periods a drift or a spike. */
function sidesOf(n, arePeriods) {
  const runs = (kind, first, last, stopOf) =>
    Array.from({ length: n > 1 ? last - first : 0 }, (_, i) => ({ kind, start: first + i, stop: stopOf(first + i) }));
  if (!arePeriods) return runs("group", 0, n, (k) => k + 1);
  const spikes = Array.from({ length: LONGEST_SPIKE }, (_, i) => runs("spike", 1, n - i - 1, (k) => k + i + 1));
  return [...runs("drift", 1, n, () => n), ...spikes.flat()];
}

/**
 * The findings, surest first. `counts` has a list for each topic, and that and `sizes` a number
 * for each group. A finding has its topic's `position`, its side, and `k` of `n` rows there against
 * `j` of `m` elsewhere.
 */
function findingsIn(counts, sizes, arePeriods) {
  const running = (numbers) => {
    const sums = [0];
    for (const n of numbers) sums.push(sums.at(-1) + n);
    return sums;
  };
  const split = (sums, { start, stop }) => [sums[stop] - sums[start], sums.at(-1) - sums[stop] + sums[start]];
  const divergence = (p, q) => (p && p * Math.log(p / q)) + (1 - p && (1 - p) * Math.log((1 - p) / (1 - q)));
  const [sides, sizeSums] = [sidesOf(sizes.length, arePeriods), running(sizes)];
  const tail = RISK / 2 / sides.length / counts.filter((row) => row.some(Boolean)).length;
  const findings = counts.flatMap((row, position) => {
    let best = null;
    const sums = running(row);
    for (const side of sides) {
      const [[k, j], [n, m]] = [split(sums, side), split(sizeSums, side)];
      const [p, q, pooled] = [k / n, j / m, (k + j) / (n + m)];
      if (side.kind === "spike" && p <= q) continue; // a dip is mostly the shadow of another topic's spike
      const evidence = Math.round(1e9 * (n * divergence(p, pooled) + m * divergence(q, pooled)));
      if (!best || (evidence - best.evidence || p - q - best.change) > 0)
        best = { ...side, k, n, j, m, evidence, change: p - q };
    }
    if (!best?.evidence) return [];
    const { k, n, j, m, change } = best;
    const below = (count, size) => count / size - exactLow(count, size, tail);
    const low = change - Math.hypot(below(k, n), below(m - j, m));
    const high = change + Math.hypot(below(n - k, n), below(j, m));
    return low > 0 || high < 0 ? [{ ...best, position, margin: Math.round(1e12 * Math.max(low, -high)) }] : [];
  });
  return findings.sort((a, b) => b.margin - a.margin);
}

/** What follows the topic's name in a finding's sentence. `names` are those of the groups. */
function claimOf({ kind, start, stop, k, n, j, m, change }, names) {
  const figure = (count, size) =>
    `${((100 * count) / size).toFixed(1)}% (${count.toLocaleString("en")} of ${size.toLocaleString("en")})`;
  const [there, elsewhere] = [figure(k, n), figure(j, m)];
  const name = stop - start === 1 ? names[start] : `${names[start]} to ${names[stop - 1]}`;
  if (kind === "drift")
    return `${change > 0 ? "rose" : "fell"} from ${elsewhere} before ${names[start]} to ${there} from then on.`;
  if (kind === "spike") return `spiked to ${there} in ${name}, against ${elsewhere} in the other periods.`;
  return `is ${there} of ${name}, against ${elsewhere} of ${names.length === 2 ? names[1 - start] : "the rest"}.`;
}
