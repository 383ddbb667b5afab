// The window strip: what became of each partition that a progressive query covers.
import { h, patch } from '../lib/dom.js';
import { capital, count, duration, number } from '../lib/format.js';
import { card, table } from '../lib/ui.js';

const states = ['reused', 'computed', 'missing'];

const saved = (cells) => cells.reduce((sum, cell) => sum + (cell.saved_ms ?? 0), 0);

const describe = (cell) => `${cell.partition} · ${capital(cell.state)}: ${cell.reason}${cell.saved_ms ? ` · saved ${duration(cell.saved_ms)}` : ''}`;

/** Joins neighbours that had the same fate. */
function stretches(cells) {
  const all = [];
  for (const cell of cells) {
    const last = all.at(-1);
    if (last?.[0].state === cell.state && last[0].reason === cell.reason) last.push(cell);
    else all.push([cell]);
  }
  return all;
}

function explain({ currentTarget, target }) {
  if (target.title) patch(currentTarget.closest('.window').querySelector('output'), target.title);
}

function step(event) {
  const next = { ArrowLeft: event.target.previousSibling, ArrowRight: event.target.nextSibling }[event.key];
  next?.focus();
}

function strip({ table: name, kept, cells }) {
  const tally = (state) => cells.filter((cell) => cell.state === state).length;
  const telling = cells.findLast((cell) => cell.state === 'computed') ?? cells.at(-1);
  const mark = (cell) => h('span', { class: `is-${cell.state}`, role: 'img', title: describe(cell), tabindex: cell === telling ? 0 : -1, onfocus: explain },
    cells.length <= 45 && cell.partition.slice(-2));
  return h('div.window',
    h('div.legend', h('b', name), h('span.muted.clip', { title: kept }, kept && `Kept: ${kept.replace(`${name}: `, '')}`),
      states.map((state) => h('span.key', { class: `is-${state}` }, `${number(tally(state))} ${state}`))),
    h('div.strip', { role: 'group', 'aria-label': `Partitions of ${name}`, onmouseover: explain, onkeydown: step }, cells.map(mark)),
    h('div.ends', h('span', cells[0].partition), h('output', describe(telling)), h('span', cells.at(-1).partition)),
    h('details', h('summary', 'Reasons'), table([
      ['Partitions', (run) => h('code', run[0].partition, run.length > 1 && ` … ${run.at(-1).partition}`)],
      ['Count', (run) => number(run.length), 'number'],
      ['State', ([cell]) => h('span.key', { class: `is-${cell.state}` }, capital(cell.state))],
      ['Reason', ([cell]) => capital(cell.reason), 'wide'],
      ['Time saved', (run) => duration(saved(run) || null), 'number'],
    ], stretches(cells))));
}

/** Draws the windows of an instance's record, if it has any. */
export function windowCard(record) {
  const windows = record?.windows?.filter((window) => window.cells?.length);
  if (!windows?.length) return null;
  const cells = windows.flatMap((window) => window.cells);
  const reused = cells.filter((cell) => cell.state === 'reused');
  const summary = reused.length
    ? h('span.saving', { title: 'The time that it took to compute them' }, `Reusing ${count(reused.length, 'partition')} saved ${duration(saved(reused))} of work`)
    : h('span.muted', 'Nothing was reused');
  return card(windows.length > 1 ? 'Windows' : 'Window', summary, windows.map(strip));
}
