// What can be done to jobs, runs and instances, wherever they are shown.
import { api, may, page, path } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { field, input, lines, numberInput, radios, row, select, splitPairs } from '../lib/form.js';
import { clock, count, day } from '../lib/format.js';
import { done } from '../lib/live.js';
import { button, dialog, toast } from '../lib/ui.js';

export const jobPage = (name) => page(path`/jobs/${name}`);
export const runPage = (id) => page(path`/runs/${id}`);
export const instancePage = (id) => page(path`/instances/${id}`);

const digits = (control) => control.value.replace(/\D/g, '');

export function runNow(job) {
  const date = input('date', '', { type: 'date' });
  const params = lines('params', '', 'name=value');
  const body = [field('Business date', date, 'Leave it empty for yesterday.'), field('Parameters', params, "One a line. They outrank the job's own.")];
  dialog(`Run ${job} now`, body, 'Run', async () => {
    const run = await api.post('/runs', { job, date: digits(date), params: splitPairs(params.value, 'Parameters') });
    location.assign(runPage(run.id));
  });
}

/** Asks for a backfill of one of the named jobs. */
export function backfill(names, chosen) {
  const job = select('job', names.map((name) => [name, name]), chosen);
  const [from, to] = ['from', 'to'].map((name) => input(name, '', { type: 'date', required: true }));
  const parallel = numberInput('parallel', 1, '', 1);
  const range = row(field('From', from), field('To', to));
  let by = 'date';
  const kinds = radios('by', 'Periods', [['date', 'Days'], ['datetime-local', 'Hours'], ['stale', 'Stale runs']], by, ({ target }) => {
    by = target.value;
    range.hidden = from.disabled = to.disabled = by === 'stale';
    if (by !== 'stale') from.type = to.type = by;
  });
  const about = h('p.muted', 'Each business date in the range gets a run, both ends included. Stale runs are those whose input has changed since.');
  dialog('Backfill', [field('Job', job), kinds, about, range, field('Runs at once', parallel)], 'Start backfill', async () => {
    const periods = by === 'stale' ? { stale: true } : { from: digits(from).slice(0, 10), to: digits(to).slice(0, 10) };
    const { id, runs } = await api.post('/backfills', { job: job.value, parallel: Number(parallel.value), ...periods });
    if (runs?.length) location.assign(page('/runs', { backfill: id }));
    else toast('No run is stale, so there is nothing to do.');
  });
}

export function pauseButton({ workflow, paused }, refresh, kind) {
  if (!workflow.schedule) return null;
  return button(paused ? 'Resume' : 'Pause', () => api.post(path`/jobs/${workflow.name}/pause`, { paused: !paused }).then(refresh), kind);
}

/** Asks before it stops something. */
export function cancelButton(what, route, refresh, kind) {
  const about = h('p', 'What is running is stopped. What has already been written stays.');
  return button('Cancel', () => dialog(`Cancel ${what}?`, about, `Cancel ${what}`, () => api.post(route).then(refresh), 'danger'), kind);
}

/** Asks before it repeats something, and then opens the page that start returns. */
function rerunButton(text, about, start, kind) {
  const body = [h('p', about), h('p.muted', 'Rows that it appends are appended again.')];
  return button(text, () => dialog(`${text}?`, body, text, async () => location.assign(await start())), kind);
}

export function runButtons(run, refresh, kind) {
  if (!may('writer')) return null;
  if (!done(run)) return cancelButton('this run', path`/runs/${run.id}/cancel`, refresh, kind);
  if (run.status !== 'SUCCESS') return button(run.started ? 'Resume' : 'Run', () => api.post(path`/runs/${run.id}/retry`).then(refresh), kind);
  if (run.trigger === 'file') return null; // it has no registered job to run again
  return rerunButton('Rerun', `${run.job} runs again for ${day(run.date)}, as the job is now.`, async () =>
    runPage((await api.post('/runs', { job: run.job, scheduled: run.scheduled, params: run.params, label: run.label })).id), kind);
}

export function instanceButtons(instance, refresh, kind) {
  if (!done(instance)) return cancelButton('this instance', path`/instances/${instance.id}/kill`, refresh, kind);
  const rerun = (text, options) => rerunButton(text, `${instance.name} is submitted again, with the same business date.`, async () =>
    instancePage((await api.post(path`/instances/${instance.id}/rerun`, options)).id), kind);
  const partly = instance.type === 'SHARD' && instance.status !== 'SUCCESS' && instance.stages?.[0]?.completed > 0;
  return [partly && rerun('Rerun failed shards', { failed_only: true }), rerun('Rerun')];
}

export function share(id) {
  const hours = select('hours', [1, 8, 24, 72, 168, 720].map((n) => [n, n > 24 ? count(n / 24, 'day') : count(n, 'hour')]), 24);
  const made = h('div.stack');
  const about = h('p.muted', "Anyone with the link can see this instance's progress, SQL and logs, but not its result rows. They can change nothing.");
  dialog('Share this instance', [about, field('Expires after', hours), made], 'Create link', async () => {
    const { url, expires } = await api.post(path`/instances/${id}/share`, { hours: Number(hours.value) });
    const text = input('link', location.origin + url, { readonly: true });
    const copy = button('Copy link', async () => {
      await navigator.clipboard.writeText(text.value);
      copy.textContent = 'Copied';
    });
    fill(made, field('Link', text, `It works until ${clock(expires)}.`), h('div', copy));
    text.select();
    return true;
  });
}
