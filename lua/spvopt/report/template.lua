-- The page that spvopt.report.page fills in.
return [==[
<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'">
<title>spvopt report</title>
<style>
  :root { color-scheme: light dark; --line: #8886; --soft: #8882; --size: #3b78c4; --time: #d9822b; }
  body { font: 15px/1.45 system-ui, sans-serif; max-width: 72rem; margin: 0 auto; padding: 1rem 1.5rem 4rem; }
  h1 { font-size: 1.4rem; overflow-wrap: anywhere; margin-bottom: 0; }
  h2 { font-size: 1.1rem; margin-top: 2rem; }
  pre, svg text, td, select { font: 12.5px/1.4 ui-monospace, monospace; }
  pre { margin: .3rem 0; padding: .5rem 0; max-height: 70vh; overflow: auto; background: var(--soft); }
  pre div { padding: 0 .6rem; min-width: max-content; }
  select { max-width: 100%; }
  .row { display: grid; grid-template-columns: minmax(9rem, 3fr) 6rem 5rem 3fr 5rem 2fr; gap: .6rem;
    align-items: center; padding: .1rem .3rem; border-bottom: 1px solid var(--soft); }
  .row span { overflow-wrap: anywhere; }
  .number { text-align: right; font-variant-numeric: tabular-nums; }
  .bar { height: .8rem; min-width: 1px; }
  .quiet { color: GrayText; }
  summary { cursor: pointer; }
  summary:hover { background: var(--soft); }
  summary span:first-child::before { content: "\25B8\A0"; }
  details[open] summary span:first-child::before { content: "\25BE\A0"; }
  .added { background: #2da44e33; } .removed { background: #e5534b33; } .hunk { color: var(--size); }
  .graphs { display: grid; grid-template-columns: 1fr 1fr; gap: 1rem; }
  .graphs > div { min-width: 0; }
  .graph { height: 32rem; overflow: auto; border: 1px solid var(--line); }
  .graph svg { display: block; margin: auto; }
  .graph g { cursor: pointer; }
  .graph rect { fill: Canvas; stroke: var(--size); }
  .graph .loop rect { stroke: var(--time); stroke-width: 2; }
  .graph text { fill: CanvasText; text-anchor: middle; }
  .graph path { fill: none; stroke: GrayText; }
  .graph path.back { stroke: var(--time); }
  td { padding: 0 .6rem; }
</style>
<h1 id="path"></h1>
<p id="summary"></p>
<h2>Steps</h2>
<div id="steps">
  <div class="row"><b>Step</b><b class="number">Instructions</b><b class="number">Change</b><b>Size</b>
    <b class="number">CPU ms</b><b>Time</b></div>
</div>
<h2>Control flow</h2>
<p><label>Function <select id="function"></select></label>
  <span class="quiet">Edges run down, and loops' back edges are orange. Click a block for its code.</span></p>
<div class="graphs">
  <div><b id="before-title"></b><div class="graph" id="before"></div><pre id="before-code" hidden></pre></div>
  <div><b id="after-title"></b><div class="graph" id="after"></div><pre id="after-code" hidden></pre></div>
</div>
<h2 id="rules-title">Rules that fired</h2>
<table id="rules"></table>
<script type="application/json" id="data">@DATA@</script>
<script>
"use strict";
const byId = id => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const count = n => n.toLocaleString("en");
const largest = (list, measure) => list.reduce((most, item) => Math.max(most, measure(item)), 0);

function add(parent, tag, text, attributes = {}) {
  const namespace = tag === "svg" ? "http://www.w3.org/2000/svg" : parent.namespaceURI;
  const element = parent.appendChild(document.createElementNS(namespace, tag));
  if (text) element.textContent = text;
  for (const name in attributes) element.setAttribute(name, attributes[name]);
  return element;
}

function showLines(pre, lines, from = 0) {
  const PAGE = 1500, KINDS = { "+": "added", "-": "removed", "@": "hunk" };
  for (const line of lines.slice(from, from + PAGE)) add(pre, "div", line, { class: KINDS[line[0]] || "" });
  if (from + PAGE >= lines.length) return;
  const more = add(pre, "button", `Show more of the other ${count(lines.length - from - PAGE)} lines`);
  more.onclick = () => { more.remove(); showLines(pre, lines, from + PAGE); };
}

function showSteps() {
  const all = [{ name: "input", ms: 0, ...data.before }, ...data.steps];
  const last = all[all.length - 1], time = all.reduce((sum, step) => sum + step.ms, 0);
  const mostBytes = largest(all, step => step.bytes), mostTime = largest(all, step => step.ms) || 1;
  document.title = `${data.path}: spvopt report`;
  byId("path").textContent = data.path;
  byId("summary").textContent = `${count(all[0].bytes)} to ${count(last.bytes)} bytes, and ` +
    `${count(all[0].instructions)} to ${count(last.instructions)} instructions, in ${time.toFixed(2)} ms. ` +
    "Open a step for its diff.";
  all.forEach((step, i) => {
    const details = step.diff && add(byId("steps"), "details");
    const row = details ? add(details, "summary", "", { class: "row" })
      : add(byId("steps"), "div", "", { class: "row quiet" });
    const change = i && step.instructions - all[i - 1].instructions;
    const bar = (share, colour, title) =>
      add(row, "span", "", { class: "bar", title, style: `width: ${100 * share}%; background: var(--${colour})` });
    add(row, "span", step.name);
    add(row, "span", count(step.instructions), { class: "number" });
    add(row, "span", change ? (change > 0 ? "+" : "") + count(change) : "", { class: "number" });
    bar(step.bytes / mostBytes, "size", `${count(step.bytes)} bytes`);
    if (i === 0) return;
    add(row, "span", step.ms.toFixed(3), { class: "number" });
    bar(step.ms / mostTime, "time", `${step.ms} ms`);
    if (details) details.addEventListener("toggle", () => showLines(add(details, "pre"), step.diff.split("\n")),
      { once: true });
  });
}

// Each function's name and blocks, by its key. A string may hold line breaks, so lines are not simply split.
function parseFunctions({ text, functions: keys }) {
  const functions = new Map();
  let blocks = null;
  for (const line of text.match(/(?:[^"\n]+|"(?:[^"\\]+|\\[^])*")+/g) || []) {
    const [, result, op] = /^(?:(%\S+) = )?(\S*)/.exec(line);
    if (op === "OpFunction") functions.set(result, blocks = []);
    else if (op === "OpGraphARM") functions.set(result, blocks = [{ name: result, lines: [], targets: [] }]);
    else if (op === "OpFunctionEnd" || op === "OpGraphEndARM") blocks = null;
    else if (blocks && op === "OpLabel") blocks.push({ name: result, lines: [line], targets: [] });
    else if (blocks && blocks.length) {
      const block = blocks[blocks.length - 1];
      block.lines.push(line);
      if (op === "OpLoopMerge") block.loop = true;
      if (/^Op(Branch|Switch)/.test(op)) block.targets = [...new Set(line.match(/%\S+/g).slice(op !== "OpBranch"))];
    }
  }
  return new Map([...functions].filter(([, body]) => body.length).map((entry, i) => [keys[i], entry]));
}

// The blocks in reverse postorder, then those that nothing reaches.
function orderBlocks(blocks) {
  const named = new Map(blocks.map(block => [block.name, block])), finished = [], seen = new Set([blocks[0]]);
  for (const block of blocks) block.next = block.targets.map(name => named.get(name)).filter(Boolean);
  for (const stack = [[blocks[0], blocks[0].next.length]]; stack.length;) {
    const top = stack[stack.length - 1], next = top[0].next[--top[1]];
    if (!next) finished.push(stack.pop()[0]);
    else if (!seen.has(next)) { seen.add(next); stack.push([next, next.next.length]); }
  }
  return finished.reverse().concat(blocks.filter(block => !seen.has(block)));
}

const BOX = { width: 132, height: 24, across: 150, down: 46, margin: 40 };

// Puts each block on a row below all that branch forward to it, as near under them as there is room.
function placeBlocks(order) {
  const rows = [];
  order.forEach((block, i) => Object.assign(block, { rank: i, row: 0, above: [] }));
  for (const block of order) {
    (rows[block.row] ||= []).push(block);
    for (const next of block.next.filter(next => next.rank > block.rank)) {
      next.row = Math.max(next.row, block.row + 1);
      next.above.push(block);
    }
  }
  for (const row of rows) {
    for (const block of row) block.wish = block.above.reduce((sum, b) => sum + b.x, 0) / (block.above.length || 1);
    row.sort((a, b) => a.wish - b.wish);
    row.forEach((block, i) => { block.x = i ? Math.max(block.wish, row[i - 1].x + BOX.across) : block.wish; });
    const shift = row.reduce((sum, block) => sum + block.x - block.wish, 0) / row.length;
    for (const block of row) Object.assign(block, { x: block.x - shift, y: block.row * BOX.down });
  }
}

// An edge that skips rows, or goes back, leaves by the side so that it does not hide behind the blocks between.
function edgePath(from, to) {
  if (to.row === from.row + 1) return `M${from.x},${from.y + BOX.height}L${to.x},${to.y}`;
  const side = to.rank > from.rank ? -1 : 1, rows = Math.abs(to.row - from.row);
  const x0 = from.x + side * BOX.width / 2, x1 = to.x + side * BOX.width / 2, y0 = from.y + 16, y1 = to.y + 8;
  const bend = side * (Math.max(side * x0, side * x1) + Math.min(BOX.margin + 8, 18 + 4 * rows));
  return `M${x0},${y0}C${bend},${y0} ${bend},${y1} ${x1},${y1}`;
}

function showGraph(side, title, blocks = []) {
  const holder = byId(side), code = byId(side + "-code");
  byId(side + "-title").textContent =
    `${title}: ` + (blocks.length ? `${count(blocks.length)} block${blocks.length > 1 ? "s" : ""}` : "no body");
  holder.replaceChildren();
  code.hidden = true;
  if (!blocks.length) return;
  const order = orderBlocks(blocks), edge = BOX.width / 2 + BOX.margin;
  placeBlocks(order);
  const left = -largest(order, block => -block.x) - edge, width = largest(order, block => block.x) + edge - left;
  const height = largest(order, block => block.y) + BOX.down + 12;
  const svg = add(holder, "svg", "", { width, height, viewBox: `${left} -12 ${width} ${height}` });
  for (const block of order)
    for (const next of block.next)
      add(svg, "path", "", { d: edgePath(block, next), class: next.rank > block.rank ? "" : "back" });
  for (const block of order) {
    const node = add(svg, "g", "", { transform: `translate(${block.x},${block.y})`, class: block.loop ? "loop" : "" });
    add(node, "rect", "", { x: -BOX.width / 2, width: BOX.width, height: BOX.height, rx: 4 });
    add(node, "text", `${block.name.slice(0, 11)} (${block.lines.length})`, { y: 16 });
    node.onclick = () => { code.hidden = false; code.replaceChildren(); showLines(code, block.lines); };
  }
  holder.scrollLeft = order[0].x - left - holder.clientWidth / 2;
}

function showFunctions() {
  const before = parseFunctions(data.before), after = parseFunctions(data.after), select = byId("function");
  for (const [key, [name]] of new Map([...after, ...before])) add(select, "option", name, { value: key });
  select.onchange = () => {
    showGraph("before", "Before", before.get(+select.value)?.[1]);
    showGraph("after", "After", after.get(+select.value)?.[1]);
  };
  select.onchange();
}

function showRules() {
  byId("rules-title").hidden = !data.rules.length;
  for (const [name, times] of data.rules) {
    const row = add(byId("rules"), "tr");
    add(row, "td", count(times), { class: "number" });
    add(row, "td", name);
  }
}

showSteps();
showFunctions();
showRules();
</script>
</html>
]==]
