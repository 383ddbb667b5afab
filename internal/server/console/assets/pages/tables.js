// The table and partition browser.
import { api, page, path, query } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { input } from '../lib/form.js';
import { bytes, clock, count, number, when } from '../lib/format.js';
import { card, empty, facts, heading, link, linkButton, table, tag } from '../lib/ui.js';
import { listing } from '../parts/editor.js';

const pageSize = 100;

const quoteName = (name) => `\`${name.replaceAll('`', '``')}\``;
const quoteText = (text) => `'${text.replace(/[\\']/g, '\\$&').replaceAll('${', "$' '{")}'`;

const kindOf = (t) => (t.view ? 'View' : t.external ? 'External' : 'Table');

/** The editor, with a query for the first rows of a table or of one partition. */
function preview(t, partition) {
  const where = t.partition_columns?.map((column, i) => partition && `${quoteName(column.name)} = ${quoteText(partition.values[i])}`).filter(Boolean).join(' AND ');
  return page('/sql', { text: `SELECT * FROM ${quoteName(t.name)}${where ? ` WHERE ${where}` : ''} LIMIT 100;` });
}

function partitionCard(t, about, offset) {
  const at = (offset) => page(path`/tables/${t.name}`, { offset });
  const paging = h('div.actions', offset > 0 && linkButton('Previous', at(Math.max(0, offset - pageSize)), 'small'),
    offset + pageSize < about.partition_count && linkButton('Next', at(offset + pageSize), 'small'));
  return card(['Partitions ', h('span.muted', number(about.partition_count))], paging,
    !about.partitions.length ? empty('No partitions yet', ['Write one with INSERT, or with ', h('code', 'windrow load'), '.']) : h('div.result', table([
      ['Partition', (p) => h('a.mono', { href: preview(t, p), title: 'Query this partition' }, p.name), 'wide'],
      ['Rows', (p) => (t.external ? '–' : number(p.rows)), 'number'],
      ['Size', (p) => bytes(p.bytes), 'number'],
      ['Files', (p) => number(p.files), 'number'],
      ['Changed', (p) => when(p.modified), 'number'],
    ], about.partitions)));
}

async function describe(t) {
  const offset = Number(query.get('offset'));
  const about = await api.get(path`/tables/${t.name}`, { offset, limit: pageSize });
  const [newest] = about.partitions;
  const whole = !t.partition_columns && newest;
  return [
    heading(t.name, { beside: tag(kindOf(t)), about: t.comment, actions: linkButton('Query', preview(t, newest), 'primary') }),
    facts({
      Created: clock(t.created), Rows: whole && !t.external && number(whole.rows), Size: whole && bytes(whole.bytes),
      'Partitioned by': t.partition_columns?.map((column) => column.name).join(', '), Lifecycle: t.lifecycle_days && count(t.lifecycle_days, 'day'), Location: t.external?.location,
    }),
    card('Columns', null, table([
      ['Name', (column) => [column.name, ' ', column.partition && tag('Partition')], 'name'],
      ['Type', (column) => h('code', column.type)],
      ['Comment', (column) => column.comment, 'wide wraps'],
    ], about.columns)),
    t.partition_columns && partitionCard(t, about, offset),
    card('Definition', null, listing(about.ddl, 'sql')),
  ];
}

export default async function tablesPage(main, name) {
  const tables = await api.get('/tables');
  if (!tables.length && !name) {
    return fill(main, heading('Tables'), card(null, null, empty('No tables yet', ['Create one with SQL, or load a file with ', h('code', 'windrow load'), '.'],
      linkButton('Open the SQL editor', page('/sql'), 'primary'))));
  }
  const chosen = name ? tables.find((t) => t.name === name.toLowerCase()) ?? { name } : tables[0];
  const list = h('nav', { 'aria-label': 'Tables' }, tables.map((t) => h('a.clip', { href: page(path`/tables/${t.name}`), 'aria-current': t === chosen && 'page' }, t.name)));
  const oninput = ({ target }) => list.childNodes.forEach((entry) => (entry.hidden = !entry.textContent.includes(target.value.toLowerCase())));
  const detail = await describe(chosen).catch((error) => empty('This table cannot be shown', error.message, link('All tables', page('/tables'))));
  fill(main, h('div.browser', h('div.stack', input('search', '', { type: 'search', placeholder: 'Find a table', 'aria-label': 'Find a table', oninput }), list), h('div.stack.roomy', detail)));
}
