import { api, page, query } from '../lib/api.js';
import { fill, h, patch } from '../lib/dom.js';
import { duration, elapsed, typeName, when } from '../lib/format.js';
import { live, paceOf } from '../lib/live.js';
import { badge, card, empty, link, linkButton, table, tag } from '../lib/ui.js';
import { instanceButtons, instancePage } from '../parts/actions.js';
import { pager, pageSize, statusFilter, top } from '../parts/executions.js';

function nothing() {
  if (query.size) return empty('No instance matches', 'Try another filter.', linkButton('Show all', page('/instances')));
  return empty('Nothing has run yet', 'Whatever you submit shows here, from the console, the command line or the API.', linkButton('Run some SQL', page('/sql'), 'primary'));
}

export default async function instancesPage(main) {
  const list = h('div.part');
  const refresh = await live(async () => {
    const instances = await api.get('/instances', { status: query.get('status'), before: query.get('before'), limit: pageSize + 1 });
    patch(list, card(null, null, !instances.length ? nothing() : table([
      ['Name', (instance) => link(instance.name, instancePage(instance.id)), 'wide name'],
      ['Status', (instance) => badge(instance.status)],
      ['Type', (instance) => tag(typeName(instance.type))],
      ['Instance', (instance) => h('code.muted', instance.id)],
      ['Started', (instance) => when(instance.started)],
      ['Time', (instance) => duration(elapsed(instance)), 'number'],
      [h('span.unseen', 'Actions'), (instance) => instanceButtons(instance, () => refresh(), 'small'), 'buttons'],
    ], instances.slice(0, pageSize))), pager('instances', instances));
    return paceOf(instances);
  });
  fill(main, top('instances', statusFilter('instances')), list);
}
