// Draws stages or steps from left to right, each after those that it needs.
import { h, svg } from '../lib/dom.js';
import { stateName, tone } from '../lib/ui.js';

const box = { width: 168, height: 58 };
const rowGap = 18;
const margin = 4;

/** Gives each node a column and a row. The rows of a short column are centred. */
function place(nodes) {
  const byName = new Map(nodes.map((node) => [node.name, { ...node }]));
  const columnOf = (node) => (node.column ??= Math.max(-1, ...node.from.map(columnOf)) + 1);
  const placed = [...byName.values()];
  for (const node of placed) node.from = (node.needs ?? []).map((name) => byName.get(name)).filter(Boolean);
  const columns = [];
  for (const node of placed) (columns[columnOf(node)] ??= []).push(node);
  const rows = Math.max(...columns.map((column) => column.length));
  for (const column of columns) column.forEach((node, i) => (node.row = i + (rows > 5 ? 0 : (rows - column.length) / 2)));
  return { placed, rows, columns: columns.length };
}

function arrow(x1, y1, x2, y2, labels = [], rise = 0) {
  const bend = y1 === y2 && !rise ? x1 : Math.max(x1, x2 - 56);
  const [start, middle] = [rise ? x1 : bend, (bend + x2) / 2];
  const curve = rise ? `C${x1 + 60} ${y1 - rise} ${x2 - 70} ${y2 - rise} ${x2 - 12} ${y2}H${x2 - 2}` : `H${start}C${middle} ${y1} ${middle - 8} ${y2} ${x2 - 8} ${y2}H${x2 - 2}`;
  return svg('g.arrow', svg('path', { d: `M${x1} ${y1}${curve}m-6 -4l6 4l-6 4` }),
    labels.map((text, i) => svg('text', { x: x1 + 10, y: y1 + (i ? 16 : -7) }, text)));
}

/**
 * A node is { name, needs, status, detail, fraction, input, output }, with an href or an onclick.
 * Its input and output are up to two lines each, for the arrows that enter the graph or leave the node.
 */
export function graph(nodes) {
  const { placed, rows, columns } = place(nodes);
  const needed = new Set(placed.flatMap((node) => node.from));
  const labelWidth = Math.max(0, ...placed.flatMap((node) => [node.input ?? [], node.output ?? []].flat().map((text) => 6.6 * text.length + 28)));
  const gap = Math.max(64, labelWidth + (rows > 1 ? 36 : 0));
  const enters = (node) => !node.from.length && node.input?.length;
  const leaves = (node) => !needed.has(node) && node.output?.length;
  const left = margin + (placed.some(enters) ? labelWidth : 0);
  const skips = (from, to) => to.column - from.column > 1 && placed.some((n) => n.column > from.column && n.column < to.column && Math.abs(n.row - from.row) < 1);
  const top = margin + (placed.some((node) => node.from.some((from) => skips(from, node))) ? 24 : 0);
  const x = (node) => left + node.column * (box.width + gap);
  const y = (node) => top + node.row * (box.height + rowGap) + box.height / 2;
  const width = left + columns * (box.width + gap) - gap + (placed.some(leaves) ? labelWidth : 0) + margin;
  const height = top + rows * (box.height + rowGap) - rowGap + margin;

  const arrows = placed.map((node) => [
    enters(node) ? arrow(margin, y(node), x(node), y(node), node.input) : null,
    node.from.map((from) => arrow(x(from) + box.width, y(from), x(node), y(node), from.output, skips(from, node) ? 64 : 0)),
    leaves(node) ? arrow(x(node) + box.width, y(node), x(node) + box.width + labelWidth, y(node), node.output) : null,
  ]);
  const boxes = placed.map((node) => h(node.onclick ? 'button.node' : 'a.node', {
    class: tone(node.status), href: node.href, onclick: node.onclick, title: node.name, 'aria-current': node.chosen,
    style: { left: `${x(node)}px`, top: `${y(node) - box.height / 2}px`, width: `${box.width}px`, height: `${box.height}px`, '--done': node.fraction },
  }, h('b', node.name), h('small', `${stateName(node.status)} · ${node.detail}`)));
  return h('div.graph', { style: { width: `${width}px`, height: `${height}px` } }, svg('svg', { width, height }, arrows), boxes);
}
