// Charts of run time by label.
import { api, page } from '../lib/api.js';
import { h, patch } from '../lib/dom.js';
import { count, duration, elapsed } from '../lib/format.js';
import { live, pace } from '../lib/live.js';
import { card, empty, facts, heading, linkButton } from '../lib/ui.js';
import { instancePage, runPage } from '../parts/actions.js';
import { bars } from '../parts/bars.js';

function chart({ label, phase, runs, ...summary }) {
  const succeeded = summary.count > summary.failed;
  const trend = summary.trend !== null && `${Math.abs(Math.round(100 * summary.trend))}% ${summary.trend > 0 ? 'slower' : 'faster'}`;
  return card(label, h('span.muted', `${count(summary.count, 'run')}${phase === 'total' ? ' of the whole job' : ''}`), h('div.padded.stack',
    facts({ Latest: duration(elapsed(runs.at(-1))), Median: succeeded && duration(summary.median_ms), Slowest: succeeded && duration(summary.slowest_ms), Trend: trend, Failed: summary.failed }),
    bars(runs, ({ id }) => (phase === 'total' ? runPage(id) : instancePage(id)))));
}

export default function timesPage(main) {
  return live(async () => {
    const timings = await api.get('/timings');
    patch(main, heading('Run times', { about: 'The latest runs of each label. A bar opens its run.' }), timings.length ? h('div.charts', timings.map(chart))
      : card(null, null, empty('Nothing has a label yet', ['Give a job a timing label in its advanced settings, or submit with ', h('code', '--label NAME'), ', and its run times are charted here.'],
        linkButton('Go to Jobs', page('/jobs')))));
    return 3 * pace.idle;
  });
}
