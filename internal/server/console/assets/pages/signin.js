import { api, query } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { field, input } from '../lib/form.js';
import { capital } from '../lib/format.js';
import { notice } from '../lib/ui.js';
import { brand } from '../parts/frame.js';

/** Where to go once signed in, which is never another site. */
function destination() {
  const next = query.get('next') ?? '';
  return next.startsWith('/projects/') ? next : '/';
}

export default function signIn(main) {
  document.title = 'Sign in · Windrow';
  const key = input('key', '', { type: 'password', required: true, placeholder: 'ID:SECRET', autocomplete: 'current-password' });
  const problem = h('div', { role: 'alert' }, query.has('expired') && notice('MISSED', 'That link has expired or has been used. Sign in with a key, or ask for a new link.'));
  const onsubmit = (event) => {
    event.preventDefault();
    api.signIn(key.value.trim()).then(() => location.assign(destination()), (error) => fill(problem, notice('FAILED', capital(error.message))));
  };
  main.className = 'signin';
  main.append(brand(), h('form.card.stack.padded', { onsubmit }, h('h1', 'Sign in'), problem, field('Access key', key), h('button.button.primary', 'Sign in')),
    h('p.muted', "No key yet? On the server's machine, run", h('br'), h('code', 'windrow key create --role admin')));
  key.focus();
}
