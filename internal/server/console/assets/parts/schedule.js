// A schedule's fields, with its next firings as the server reckons them.
import { api } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { field, input, radios, row } from '../lib/form.js';
import { capital, period, relative } from '../lib/format.js';
import { notice } from '../lib/ui.js';

const kinds = {
  '': { title: 'On request' },
  cron: { title: 'Cron', label: 'Expression', start: '0 2 * * *', hint: "Unix's five fields, or Quartz's six or seven.", zoned: true },
  every: { title: 'Fixed rate', label: 'Every', start: '1h', hint: 'Such as 30s, 10m or 24h.' },
  delay: { title: 'Fixed delay', label: 'Pause between runs', start: '10m', hint: 'From the end of one run to the start of the next.' },
  at: { title: 'Once', label: 'At', start: '', hint: 'As yyyy-mm-dd hh:mm.', zoned: true },
};

export function scheduleEditor(given = {}, projectZone) {
  let kind = Object.keys(kinds).find((key) => given[key]) ?? '';
  const values = Object.fromEntries(Object.entries(kinds).map(([key, { start }]) => [key, input(key, period(given[key]) || start, { required: true, class: 'mono' })]));
  const zone = input('timezone', given.timezone, { placeholder: projectZone, list: 'zones' });
  const zones = h('datalist', { id: 'zones' }, Intl.supportedValuesOf('timeZone').map((value) => h('option', { value })));
  const [fields, firings] = [h('div'), h('div', { 'aria-live': 'polite' })];
  const read = () => (kind ? { [kind]: values[kind].value.trim(), timezone: zone.value.trim() } : { timezone: given.timezone });
  let latest = 0;

  async function preview() {
    const turn = ++latest;
    if (!kind) return fill(firings, h('p.muted', 'It runs only when you, or a call to the API, ask for it.'));
    if (!values[kind].value.trim()) return fill(firings);
    const firing = (time) => h('li', h('code', time.slice(0, 19).replace('T', ' ')), h('span.muted', `UTC${time.match(/[+-]\d\d:\d\d$/) ?? ''} · ${relative(time)}`));
    const shown = await api.post('/firings', { ...read(), count: 5 }).then(
      (times) => (times.length ? h('div.field', h('span', 'Next firings'), h('ol.firings', times.map(firing))) : notice('MISSED', 'This schedule has no firing ahead.')),
      (error) => notice('FAILED', capital(error.message.replace(/^schedule[\w.]*: /, ''))));
    if (turn === latest) fill(firings, shown);
  }

  function draw() {
    const { label, hint, zoned } = kinds[kind];
    fill(fields, kind && row(field(label, values[kind], hint), zoned && field('Time zone', zone, "The project's, if empty.")));
    preview();
  }

  let timer;
  fields.oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(preview, 200);
  };
  const choice = radios('schedule', 'Kind of schedule', Object.entries(kinds).map(([key, { title }]) => [key, title]), kind, ({ target }) => {
    kind = target.value;
    draw();
  });
  draw();
  return { element: h('div.stack.padded', choice, fields, firings, zones), read };
}
