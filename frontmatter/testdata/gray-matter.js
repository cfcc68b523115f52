// Reads Markdown files as OpenCode 2 does. Standard input is a JSON list of files in
// base64; standard output is a JSON list of what became of each.
const matter = require("gray-matter");

// OpenCode's second attempt: an unquoted top-level value with a colon becomes a block string.
function secondAttempt(text) {
  const block = /^---\r?\n([\s\S]*?)\r?\n---/.exec(text)?.[1];
  if (block === undefined) return text;
  const lines = block.split(/\r?\n/).map((line) => {
    const [, key, rest] = /^([a-zA-Z_]\w*)\s*:\s*(.*)$/.exec(line) ?? [];
    const value = rest?.trim() ?? "";
    return value.includes(":") && !/^["']/.test(value) ? `${key}: |-\n  ${value}` : line;
  });
  return text.replace(block, () => lines.join("\n"));
}

// Objects become lists of pairs, so that the order of their keys is compared too.
function ordered(value) {
  if (value instanceof Date || (typeof value === "number" && !Number.isFinite(value))) return { other: true };
  if (Array.isArray(value)) return value.map(ordered);
  if (value === null || typeof value !== "object") return value;
  return { pairs: Object.entries(value).map(([key, inner]) => [key, ordered(inner)]) };
}

function attempt(text) {
  try {
    const file = matter(text, {}); // Options turn the cache off.
    return { data: ordered(file.data ?? {}), body: file.content };
  } catch (error) {
    return error instanceof RangeError ? { data: "circular" } : { failed: true };
  }
}

function read(base64) {
  const text = new TextDecoder().decode(Buffer.from(base64, "base64"));
  const first = attempt(text);
  if (!first.failed) return first;
  const second = secondAttempt(text);
  return second === text ? first : { ...attempt(second), fallback: true };
}

console.log(JSON.stringify(JSON.parse(require("fs").readFileSync(0, "utf8")).map(read)));
