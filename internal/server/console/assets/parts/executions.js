// What the lists of runs and of instances share: their tabs, filters and paging.
import { page, query } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { select } from '../lib/form.js';
import { heading, linkButton, stateName } from '../lib/ui.js';

export const pageSize = 50;

/** This page's address with some parameters changed. */
const changed = (tab, changes) => page(`/${tab}`, { ...Object.fromEntries(query), before: null, ...changes });

export function filter(tab, name, any, choices) {
  const onchange = ({ target }) => location.assign(changed(tab, { [name]: target.value }));
  return select(name, [['', any], ...choices], query.get(name), { onchange, 'aria-label': `Filter by ${name}` });
}

export const statusFilter = (tab, ...more) =>
  filter(tab, 'status', 'Any status', ['RUNNING', 'WAITING', 'SUCCESS', 'FAILED', 'CANCELLED', ...more].map((s) => [s, stateName(s)]));

export function top(current, filters, actions) {
  const tab = (name, text) => h('a', { href: page(`/${name}`), 'aria-current': name === current && 'page' }, text);
  return [
    heading('Executions', { about: 'A run is one period of a job. An instance is one script or command: a step of a run, or a submission of its own.', actions }),
    h('div.toolbar', h('nav.tabs', { 'aria-label': 'Kinds' }, tab('runs', 'Runs'), tab('instances', 'Instances')), h('div.actions', filters)),
  ];
}

/** Takes a list that was fetched with one entry more than a page, which shows whether there is another. */
export function pager(tab, items) {
  return h('div.actions.pager',
    query.has('before') && linkButton('Newest', changed(tab, {})),
    items.length > pageSize && linkButton('Older', changed(tab, { before: items[pageSize - 1].id })));
}
