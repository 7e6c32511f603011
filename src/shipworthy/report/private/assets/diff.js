const MOST_WORDS = 1500;

/** Two texts with the words that differ marked, or nothing where marks would not help. */
function differences(now, before) {
  const [a, b] = [now, before].map((text) => text.match(/\s*[\p{L}\p{N}_]+|\s*\S|\s+/gu) ?? []);
  if (a.length > MOST_WORDS || b.length > MOST_WORDS) return [];
  // shared[i][j]: the longest common subsequence of a from i and b from j.
  const shared = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      shared[i][j] =
        a[i] === b[j] ? shared[i + 1][j + 1] + 1 : Math.max(shared[i + 1][j], shared[i][j + 1]);
    }
  }
  if (shared[0][0] < Math.min(a.length, b.length) / 2) return [];

  const [left, right] = [[], []];
  const mark = (parts, tag, word) =>
    parts.at(-1)?.append ? parts.at(-1).append(word) : parts.push(h(tag, word));
  for (let i = 0, j = 0; i < a.length || j < b.length; ) {
    if (a[i] === b[j]) {
      left.push(a[i++]);
      right.push(b[j++]);
    } else if (j === b.length || (i < a.length && shared[i + 1][j] >= shared[i][j + 1])) {
      mark(left, "ins", a[i++]);
    } else {
      mark(right, "del", b[j++]);
    }
  }
  return [left, right];
}
