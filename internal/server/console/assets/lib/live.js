// Keeps a page up to date by asking again.
import { h } from './dom.js';

/** Pauses between refreshes, in milliseconds. */
export const pace = { busy: 1000, idle: 5000 };

const banner = h('div.offline', { role: 'status' });

/**
 * Calls refresh now, and again after the pause that it returns, for as long as it returns one.
 * It rests while the tab is hidden, and rides out a server's restart. Resolves to a function that refreshes at once.
 */
export async function live(refresh) {
  let timer;
  let turn = Promise.resolve();
  const again = (pause) => {
    clearTimeout(timer);
    if (pause) timer = setTimeout(whenVisible, pause);
  };
  const whenVisible = () => (document.hidden ? document.addEventListener('visibilitychange', now, { once: true }) : now());
  const attempt = async () => {
    try {
      again(await refresh());
      banner.remove();
    } catch (error) {
      banner.textContent = error.passing ? `${error.message} Trying again…` : error.message;
      document.body.append(banner);
      again(error.passing && 2 * pace.busy);
    }
  };
  const now = () => (turn = turn.then(attempt)); // in turn, so that an old answer never follows a new one
  again(await refresh());
  return now;
}

/** Reports whether an instance, a run or a part of one has ended. */
export const done = ({ status }) => status !== 'WAITING' && status !== 'RUNNING';

/** The pace for a list of them. */
export const paceOf = (items) => (items.every(done) ? pace.idle : pace.busy);
