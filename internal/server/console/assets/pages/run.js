// One run of a job, live, step by step.
import { api, page, path } from '../lib/api.js';
import { h, patch } from '../lib/dom.js';
import { joinPairs } from '../lib/form.js';
import { capital, clock, day, duration, elapsed, typeName } from '../lib/format.js';
import { done, live, pace } from '../lib/live.js';
import { badge, card, empty, facts, heading, link, notice, table } from '../lib/ui.js';
import { instancePage, jobPage, runButtons } from '../parts/actions.js';
import { graph } from '../parts/graph.js';

const lastAttempt = (step) => step.instances && instancePage(step.instances.at(-1));

function steps(run) {
  if (!run.steps) return card(null, null, done(run) ? empty('No step ran', 'This run ended before it started.') : empty('Waiting for its turn', 'It starts when the runs before it make room.'));
  const node = (step) => ({ ...step, detail: step.started ? duration(elapsed(step)) : typeName(step.type), fraction: Number(done(step)), href: lastAttempt(step) });
  return [
    card(null, null, h('div.canvas', graph(run.steps.map(node)))),
    card(null, null, table([
      ['Step', (step) => (step.instances ? link(step.name, lastAttempt(step)) : step.name), 'name'],
      ['Status', (step) => badge(step.status)],
      ['Type', (step) => typeName(step.type)],
      ['Attempts', (step) => step.instances?.map((id, i) => [link(`#${i + 1}`, instancePage(id)), ' ']) ?? '–'],
      ['Outcome', (step) => step.error ?? (step.awaits ? `Waiting for ${step.awaits}` : step.result && h('code', step.result)), 'wide wraps'],
      ['Time', (step) => duration(elapsed(step)), 'number'],
    ], run.steps)),
  ];
}

export default async function runPageView(main, id) {
  const refresh = await live(async () => {
    const run = await api.get(path`/runs/${id}`);
    patch(main,
      heading(`${run.job} · ${day(run.date)}`, { parent: link('Runs', page('/runs')), beside: badge(run.status), actions: runButtons(run, () => refresh()) }),
      facts({
        Run: h('code', run.id), Job: run.trigger === 'file' ? run.job : link(run.job, jobPage(run.job)),
        Trigger: run.backfill ? link('Backfill', page('/runs', { backfill: run.backfill })) : capital(run.trigger),
        Scheduled: clock(run.scheduled), Started: run.started && clock(run.started), 'Run time': run.started && duration(elapsed(run)),
        Label: run.label, Parameters: joinPairs(run.params),
      }),
      h('div.part', run.error && notice(run.status, run.error)), steps(run));
    return !done(run) && pace.busy / 2;
  });
}
