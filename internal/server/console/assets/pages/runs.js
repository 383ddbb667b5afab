import { api, may, page, path, query } from '../lib/api.js';
import { fill, h, patch } from '../lib/dom.js';
import { capital, count, duration, elapsed, periodNames, when } from '../lib/format.js';
import { done, live, paceOf } from '../lib/live.js';
import { badge, button, card, empty, link, linkButton, stateName, table, tone } from '../lib/ui.js';
import { backfill, cancelButton, runButtons, runPage } from '../parts/actions.js';
import { filter, pager, pageSize, statusFilter, top } from '../parts/executions.js';

const mostSteps = 12;
const mostOfBackfill = 1000;

function nothing() {
  if (query.size) return empty('No run matches', 'Try another filter.', linkButton('Show all', page('/runs')));
  return empty('No runs yet', 'A job runs when its schedule fires, or when you run or backfill it.', linkButton('Go to Jobs', page('/jobs'), 'primary'));
}

function steps({ steps = [] }) {
  if (steps.length > mostSteps) return `${steps.filter(done).length}/${steps.length}`;
  return h('span.marks', steps.map((step) => h('span.mark', { class: tone(step.status), role: 'img', title: `${step.name}: ${stateName(step.status)}` })));
}

async function backfillCard(id, refresh) {
  const runs = await api.get('/runs', { backfill: id, limit: mostOfBackfill });
  if (!runs.length) return null;
  runs.sort((a, b) => Date.parse(a.scheduled) - Date.parse(b.scheduled));
  const periodOf = periodNames(runs);
  const tally = [...Map.groupBy(runs, (run) => run.status)].map(([status, group]) => h('span.key', { class: tone(status) }, `${group.length} ${status === 'SUCCESS' ? 'succeeded' : status.toLowerCase()}`));
  const cancel = may('writer') && !runs.every(done) && cancelButton('this backfill', path`/runs/${id}/cancel`, refresh, 'small');
  return card([`Backfill of ${runs[0].job} `, h('span.muted', runs.length === mostOfBackfill ? `its last ${mostOfBackfill} runs` : count(runs.length, 'run'))], h('div.legend', tally, cancel),
    h('div.window', h('div.strip', runs.map((run) => h('a', { class: tone(run.status), href: runPage(run.id), tabindex: -1, title: `${periodOf(run)}: ${stateName(run.status)}` }))),
      h('div.ends', h('span', periodOf(runs[0])), h('span', periodOf(runs.at(-1))))));
}

export default async function runsPage(main) {
  const names = (await api.get('/jobs')).map((job) => job.workflow.name);
  const list = h('div.part');
  const refresh = await live(async () => {
    const chosen = Object.fromEntries(['job', 'backfill', 'status', 'before'].map((name) => [name, query.get(name)]));
    const runs = await api.get('/runs', { ...chosen, limit: pageSize + 1 });
    patch(list, chosen.backfill && await backfillCard(chosen.backfill, () => refresh()), card(null, null, !runs.length ? nothing() : table([
      ['Job', (run) => link(run.job, runPage(run.id)), 'wide name'],
      ['Business date', periodNames(runs)],
      ['Status', (run) => badge(run.status)],
      ['Steps', steps],
      ['Trigger', (run) => (run.backfill ? link('Backfill', page('/runs', { backfill: run.backfill })) : capital(run.trigger))],
      ['Started', (run) => when(run.started)],
      ['Time', (run) => duration(elapsed(run)), 'number'],
      [h('span.unseen', 'Actions'), (run) => runButtons(run, () => refresh(), 'small'), 'buttons'],
    ], runs.slice(0, pageSize))), pager('runs', runs));
    return paceOf(runs);
  });
  const filters = [filter('runs', 'job', 'Any job', names.map((name) => [name, name])), statusFilter('runs', 'MISSED', 'SKIPPED')];
  fill(main, top('runs', filters, may('writer') && names.length > 0 && button('Backfill', () => backfill(names, query.get('job')))), list);
}
