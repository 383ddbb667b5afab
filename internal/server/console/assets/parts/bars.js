// A bar chart of run times.
import { h } from '../lib/dom.js';
import { clock, duration, elapsed } from '../lib/format.js';
import { stateName, tone } from '../lib/ui.js';

/** The least round length of time that is no shorter. */
function ceiling(ms) {
  const unit = [3600_000, 60_000].find((unit) => ms > unit) ?? 1;
  const power = unit * 10 ** Math.floor(Math.log10(Math.max(ms, 2) / unit));
  return power * [1, 2, 3, 4, 6, 8, 10].find((n) => n * power >= Math.max(ms, 2));
}

/** Draws runs or instances, oldest first. Each bar is a link. */
export function bars(items, href) {
  const top = ceiling(Math.max(...items.map(elapsed)));
  const bar = (item, i) => h('a', {
    class: tone(item.status), href: href(item), tabindex: i === items.length - 1 ? 0 : -1, style: { height: `${100 * elapsed(item) / top}%` },
    title: `${clock(item.started)} · ${stateName(item.status)} · ${duration(elapsed(item))}`,
  });
  const onkeydown = ({ key, target }) => ({ ArrowLeft: target.previousSibling, ArrowRight: target.nextSibling })[key]?.focus();
  return h('div.chart',
    h('div.axis', [top, top / 2].map((ms) => h('span', duration(ms).replace(/\.0| 0 \w+$/, ''))), h('span', '0')),
    h('div.bars', { onkeydown }, items.map(bar)),
    h('div.ends', h('span', clock(items[0].started)), h('span', items.length > 1 && clock(items.at(-1).started))));
}
