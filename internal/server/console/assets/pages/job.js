// One job, with the grid of its runs by step.
import { api, may, page, path } from '../lib/api.js';
import { h, patch } from '../lib/dom.js';
import { joinWords } from '../lib/form.js';
import { clock, duration, elapsed, periodNames, schedule, typeName, when } from '../lib/format.js';
import { live, paceOf } from '../lib/live.js';
import { badge, button, card, dialog, empty, facts, heading, link, linkButton, stateName, table, tone } from '../lib/ui.js';
import { backfill, instancePage, pauseButton, runNow, runPage } from '../parts/actions.js';
import { kindOf, typeOf } from '../parts/modes.js';

const mostRuns = 40;

/** Steps are rows and runs are columns, so that a failure that repeats shows as a line. */
function grid(workflow, runs) {
  const names = new Set([...workflow.steps, ...runs.flatMap((run) => run.steps ?? [])].map((step) => step.name));
  const periodOf = periodNames(runs);
  const longest = Math.max(1, ...runs.map(elapsed));
  const title = (run, part) => `${periodOf(run)} · ${stateName(part.status)} · ${duration(elapsed(part))}`;
  const bar = (run) => h('a.bar', { class: tone(run.status), href: runPage(run.id), title: title(run, run), style: { height: `${56 * elapsed(run) / longest}px` } });
  const stepsOf = new Map(runs.map((run) => [run, new Map(run.steps?.map((step) => [step.name, step]))]));
  const cell = (run, name) => {
    const step = stepsOf.get(run).get(name) ?? (!run.steps && { status: run.status });
    return step && h('a.mark', { class: tone(step.status), href: step.instances ? instancePage(step.instances.at(-1)) : runPage(run.id), title: `${name} · ${title(run, step)}` });
  };
  return h('div.scroll.padded', h('table.grid',
    h('tr', h('th.muted', { scope: 'row' }, `Run time, up to ${duration(longest)}`), runs.map((run) => h('td', bar(run)))),
    [...names].map((name) => h('tr', h('th', { scope: 'row' }, name), runs.map((run) => h('td', cell(run, name))))),
    h('tr', h('td'), runs.map((run) => h('th.date', { scope: 'col' }, h('span', periodOf(run).slice(5)))))));
}

function stepTable(workflow) {
  const text = (step) => step.sql ?? joinWords(step.command ?? step.shard?.command ?? step.mr);
  return table([
    ['Step', (step) => step.name, 'name'],
    ['Type', (step) => typeName(typeOf(step))],
    ['After', (step) => [...step.needs ?? [], step.wait?.partition, step.wait?.previous && 'the previous period'].filter(Boolean).join(', ') || '–'],
    ['Runs', (step) => h('code', { title: text(step) }, text(step)), 'wide'],
    ['Retries', (step) => step.retries ?? 0, 'number'],
  ], workflow.steps);
}

function remove(name) {
  dialog(`Delete ${name}?`, h('p', 'Its schedule and files go, and its unfinished runs are cancelled. Its history stays.'), 'Delete job', async () => {
    await api.delete(path`/jobs/${name}`);
    location.assign(page('/jobs'));
  }, 'danger');
}

export default async function jobPageView(main, name) {
  const refresh = await live(async () => {
    const [jobs, runs] = await Promise.all([api.get('/jobs'), api.get('/runs', { job: name, limit: mostRuns })]);
    // The list leaves out the job's files, which are too large to fetch at each refresh.
    const job = jobs.find((job) => job.workflow.name === name) ?? await api.get(path`/jobs/${name}`);
    const { workflow } = job;
    runs.reverse().sort((a, b) => Date.parse(a.scheduled) - Date.parse(b.scheduled));
    const actions = may('writer') && [button('Delete', () => remove(name)), linkButton('Edit', page(path`/jobs/${name}/edit`)),
      pauseButton(job, () => refresh()), button('Backfill', () => backfill([name], name)), button('Run now', () => runNow(name), 'primary')];
    patch(main,
      heading(name, { parent: link('Jobs', page('/jobs')), beside: job.paused && badge('PAUSED'), about: workflow.description, actions }),
      facts({
        Mode: kindOf(workflow), Schedule: schedule(workflow.schedule), Next: !job.paused && job.next && [clock(job.next), h('span.muted', ' ', when(job.next))],
        Label: workflow.label, Version: [job.version, h('span.muted', ' saved ', when(job.updated))],
      }),
      card('Runs by step', runs.length > 0 && link('All runs', page('/runs', { job: name })),
        runs.length ? grid(workflow, runs) : empty('No runs yet', 'Each run will be a column here. Run the job now, or backfill a range of dates.')),
      card('Steps', null, stepTable(workflow)));
    return paceOf(runs);
  });
}
