// The SQL editor.
import { api, context, ignoring, path, query, remember, route } from '../lib/api.js';
import { fill, h, patch } from '../lib/dom.js';
import { input } from '../lib/form.js';
import { duration, elapsed } from '../lib/format.js';
import { badge, button, card, empty, heading, link, notice } from '../lib/ui.js';
import { instancePage } from '../parts/actions.js';
import { editor } from '../parts/editor.js';
import { instanceError, resultCard } from '../parts/results.js';
import { windowCard } from '../parts/strip.js';

const mostRows = 500;

/** Adds each of an instance's results to output as it comes. */
async function showResults(id, output) {
  for (let index = 0; ; index++) {
    const results = path`/instances/${id}/results/${index}`;
    const result = await api.get(results, { format: 'text', limit: mostRows }).catch(ignoring('no_more_results'));
    if (!result) return;
    output.append(resultCard(result, index ? `Result ${index + 1}` : 'Result', route(results, { format: 'csv' })));
  }
}

export default function sqlPage(main) {
  const draft = `sql ${context.project}`;
  const script = editor({
    name: 'sql', label: 'SQL', language: 'sql', text: sessionStorage.getItem(draft) ?? '', placeholder: 'SHOW TABLES;',
    onchange: (text) => sessionStorage.setItem(draft, text),
  });
  if (query.has('text')) script.set([script.area.value.trimEnd(), query.get('text')].filter(Boolean).join('\n\n'));
  if (query.has('text')) script.area.setSelectionRange(script.area.value.length - query.get('text').length, script.area.value.length);
  remember('text', null);

  const date = input('date', '', { type: 'date' });
  const state = h('div.actions', { role: 'status' });
  const output = h('div.part', card(null, null, empty('Results show here', 'Run the whole script, or select a part of it to run that alone.')));

  async function run() {
    const { value, selectionStart, selectionEnd } = script.area;
    const text = value.slice(selectionStart, selectionEnd).trim() ? value.slice(selectionStart, selectionEnd) : value;
    if (!text.trim()) return script.area.focus();
    const { id } = await api.post('/instances', { sql: { text }, date: date.value.replaceAll('-', '') });
    const details = () => link('Details', instancePage(id));
    patch(state, badge('RUNNING'), details(), button('Cancel', () => api.post(path`/instances/${id}/kill`), 'small'));
    fill(output);
    const unread = await showResults(id, output).catch((error) => error);
    const instance = await api.get(path`/instances/${id}/wait`).finally(() => patch(state, details()));
    patch(state, badge(instance.status), h('span.muted', duration(elapsed(instance))), details());
    const notes = instance.notes?.map((note) => note.text).join('\n');
    fill(output, instanceError(instance), unread && instance.status === 'SUCCESS' && notice('FAILED', unread.message), [...output.children],
      windowCard(await api.get(path`/instances/${id}/record`)), notes && card('Notes', null, h('pre.listing', notes)));
    if (!output.children.length && instance.status === 'SUCCESS') output.append(notice('SUCCESS', 'Done. The script shows no rows.'));
  }

  const start = button(['Run', h('kbd', /Mac/.test(navigator.platform) ? '⌘ ↵' : 'Ctrl ↵')], run, 'primary');
  main.onkeydown = (event) => {
    if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) start.click();
  };
  fill(main, heading('SQL editor', { about: `MaxCompute SQL, in project ${context.project}.` }),
    card(null, null, script.element, h('footer', start, h('label.inline', { title: 'Fills ${bizdate}. Yesterday if empty.' }, 'Business date', date), state)), output);
  script.area.focus();
}
