// A stage's workers. Only the rows in view exist, and only their pages are fetched, so a stage may have any number.
import { api, path } from '../lib/api.js';
import { h, patch } from '../lib/dom.js';
import { select } from '../lib/form.js';
import { duration, elapsed, number } from '../lib/format.js';
import { done } from '../lib/live.js';
import { badge, card, stateName, toast, tone } from '../lib/ui.js';
import { workerDetail } from './worker.js';

const rowHeight = 34;
const rowsInView = 10;
const pageSize = 200;
const mostFiltered = 2000;
const tallest = 8e6; // pixels; browsers cap an element's height, so a longer list scrolls faster instead

export class Workers {
  #id;
  #stage;
  #status = ''; // the filter
  #pages = new Map(); // by number; a filtered list is fetched whole
  #asked = new Set();
  #matches = 0;
  #chosen = 0; // a position in the list
  #era = 0; // rises when the list becomes another, so that late answers are dropped

  #title = h('span');
  #scale = h('span');
  #rows = h('div.rows');
  #extent = h('div', this.#rows);
  #view = h('div.viewport', {
    tabindex: 0, role: 'listbox', 'aria-label': 'Workers', style: { 'max-height': `${rowsInView * rowHeight}px` },
    onscroll: () => this.#scrolled(), onkeydown: (event) => this.#pressed(event),
  }, this.#extent);
  #none = h('p.muted.padded');
  #detail;
  #filter = select('workers', [['', 'Any status'], ...['RUNNING', 'FAILED', 'TERMINATED', 'WAITING', 'CANCELLED'].map((s) => [s, stateName(s)])], '', {
    'aria-label': 'Filter workers', onchange: ({ target }) => this.#reset(target.value).catch(report),
  });

  constructor(id) {
    this.#id = id;
    this.#detail = workerDetail(id);
    const titles = ['Worker', 'Status', 'Status text', 'Attempts', 'Time'].map((text) => h('span', text));
    this.element = card(this.#title, this.#filter, h('div.worker.titles', titles, this.#scale), this.#view, this.#none, this.#detail.element);
  }

  /** Shows a stage, or brings the same one up to date. */
  async show(stage) {
    const other = stage.name !== this.#stage?.name;
    this.#stage = stage;
    await (other ? this.#reset('') : this.#refresh());
    if (other && stage.failed) {
      const [failed] = await this.#fetch({ status: 'FAILED', limit: 1 });
      if (failed) await this.#choose(failed.index);
    }
  }

  get #length() { return this.#status ? this.#matches : this.#stage.total; }

  #at(position) { return this.#pages.get(Math.floor(position / pageSize))?.[position % pageSize]; }

  #fetch(filter) { return api.get(path`/instances/${this.#id}/workers`, { stage: this.#stage.name, ...filter }); }

  #reset(status) {
    this.#era++;
    this.#filter.value = this.#status = status;
    this.#chosen = this.#matches = this.#view.scrollTop = 0;
    this.#pages.clear();
    return this.#refresh();
  }

  async #refresh() {
    this.#asked.clear();
    await (this.#status ? this.#loadMatches() : this.#loadView());
    this.#draw();
    await this.#detail.show(this.#at(this.#chosen));
  }

  async #loadMatches() {
    const era = this.#era;
    const workers = await this.#fetch({ status: this.#status, limit: mostFiltered });
    if (era !== this.#era) return;
    this.#matches = workers.length;
    for (let n = 0; n * pageSize < workers.length; n++) this.#pages.set(n, workers.slice(n * pageSize, (n + 1) * pageSize));
  }

  /** Fetches the pages in and near the view that have not been asked for since the last refresh. */
  async #loadView() {
    if (this.#status) return;
    const [era, first] = [this.#era, this.#first()];
    const near = [this.#chosen, first - 3 * rowsInView, first + 4 * rowsInView].map((p) => Math.floor(Math.max(0, Math.min(p, this.#length - 1)) / pageSize));
    await Promise.all([...new Set(near)].filter((n) => !this.#asked.has(n)).map(async (n) => {
      this.#asked.add(n);
      const page = [];
      for (const worker of await this.#fetch({ from: n * pageSize, limit: pageSize })) page[worker.index - n * pageSize] = worker;
      if (era !== this.#era) return;
      this.#pages.set(n, page);
      this.#draw();
    }));
  }

  /** How many pixels of the list pass for each that is scrolled. */
  #speed() {
    const hidden = (height) => height - rowsInView * rowHeight;
    return Math.max(1, hidden(this.#length * rowHeight) / hidden(tallest));
  }

  #first() { return Math.floor(this.#view.scrollTop * this.#speed() / rowHeight); }

  #scrolled() {
    this.#draw();
    this.#loadView().catch(report);
  }

  #pressed(event) {
    const move = { ArrowDown: 1, ArrowUp: -1, PageDown: rowsInView, PageUp: -rowsInView, Home: -Infinity, End: Infinity }[event.key];
    if (!move) return;
    event.preventDefault();
    this.#choose(Math.max(0, Math.min(this.#chosen + move, this.#length - 1))).catch(report);
  }

  async #choose(position) {
    this.#chosen = position;
    const offset = (rowsAbove) => (position - rowsAbove) * rowHeight / this.#speed();
    this.#view.scrollTop = Math.min(offset(0), Math.max(this.#view.scrollTop, offset(rowsInView - 1)));
    this.#draw();
    await this.#loadView();
    await this.#detail.show(this.#at(this.#chosen));
  }

  #draw() {
    const { name, total } = this.#stage;
    const shown = this.#status ? `${this.#matches === mostFiltered ? 'the first ' : ''}${number(this.#matches)} of ${number(total)}` : number(total);
    patch(this.#title, `Workers of ${name} `, h('span.muted', shown));
    patch(this.#scale, `Timeline, ${duration(elapsed(this.#stage))}`);
    patch(this.#none, !this.#length && (this.#status ? 'No worker has this status.' : 'This stage has no workers.'));
    this.#extent.style.height = `${Math.min(this.#length * rowHeight, tallest)}px`;
    const from = Math.max(0, this.#first() - rowsInView);
    const positions = Array.from({ length: Math.min(3 * rowsInView, this.#length - from) }, (_, i) => from + i);
    this.#rows.style.translate = `0 ${from * rowHeight - this.#view.scrollTop * (this.#speed() - 1)}px`;
    patch(this.#rows, positions.map((position) => this.#row(position)));
    this.#view.setAttribute('aria-activedescendant', `worker-${this.#chosen}`);
  }

  #row(position) {
    const worker = this.#at(position);
    const attributes = {
      id: `worker-${position}`, role: 'option', 'aria-selected': position === this.#chosen, 'aria-posinset': position + 1, 'aria-setsize': this.#length,
      style: { height: `${rowHeight}px` }, onclick: () => this.#choose(position).catch(report),
    };
    if (!worker) return h('div.worker', attributes, h('span.muted', `#${position}`));
    const text = worker.status_text || (done(worker) && worker.status !== 'TERMINATED' && worker.attempts?.at(-1).error) || '';
    return h('div.worker', attributes,
      h('span.clip', { title: worker.name }, worker.name || `#${worker.index}`), h('span', badge(worker.status)), h('span.clip', { title: text }, text),
      h('span', worker.attempts?.length ?? 0), h('span', duration(elapsed(worker))), h('span.timeline', worker.attempts?.map((attempt) => this.#bar(attempt))));
  }

  #bar(attempt) {
    const share = (ms) => `${100 * ms / (elapsed(this.#stage) || 1)}%`;
    return h('span', {
      class: tone(attempt.status), title: `Attempt ${attempt.number}: ${stateName(attempt.status)}`,
      style: { left: `min(${share(Date.parse(attempt.started) - Date.parse(this.#stage.started))}, 100% - 3px)`, width: share(elapsed(attempt)) },
    });
  }
}

const report = (error) => toast(error.message, 'is-failed');
