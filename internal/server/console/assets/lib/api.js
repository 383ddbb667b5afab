// The console's only way to the server.

/** Who is looking at what. A visitor with a share link has no session. */
export const context = { project: '', session: null, share: null };

export const query = new URLSearchParams(location.search);

const roles = ['reader', 'writer', 'runner', 'admin'];

/** Reports whether to offer what takes a role. It is the server that enforces it. */
export const may = (role) => roles.indexOf(context.session?.role) >= roles.indexOf(role);

/** Tags a template whose values are segments of a path. */
export const path = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));

function search(parameters) {
  const text = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value != null && value !== '')).toString();
  return text && `?${text}`;
}

/** The address of one of the project's pages. */
export const page = (rest, parameters = {}) => path`/projects/${context.project}` + rest + search(parameters);

/** The address of one of the project's routes. */
export const route = (rest, parameters = {}) => `/v1${page(rest, { ...parameters, share: context.share })}`;

/** Keeps a choice in the address, so that a reload or a copied link has it too. */
export function remember(name, value) {
  if (value) query.set(name, value);
  else query.delete(name);
  history.replaceState(null, '', location.pathname + search(Object.fromEntries(query)));
}

async function request(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw Object.assign(new Error('The server cannot be reached.'), { passing: true });
  });
  if (response.ok || response.status === 416) return response;
  if (response.status === 401 && location.pathname !== '/signin') {
    location.assign(`/signin${search({ next: location.pathname, expired: context.share && 1 })}`);
  }
  const { error } = await response.json().catch(() => ({ error: { message: `The server answered ${response.status}.` } }));
  throw Object.assign(new Error(), error, { status: response.status, passing: response.status === 429 || response.status >= 500 });
}

async function json(method, url, body) {
  for (;;) {
    const response = await request(url, { method, body: JSON.stringify(body), headers: body && { 'Content-Type': 'application/json' } });
    if (response.status !== 202) return response.status === 204 ? null : response.json(); // 202 is a wait that goes on
  }
}

export const api = {
  get: (rest, parameters) => json('GET', route(rest, parameters)),
  post: (rest, body = {}) => json('POST', route(rest), body),
  put: (rest, body) => json('PUT', route(rest), body),
  delete: (rest) => json('DELETE', route(rest)),
  session: () => json('GET', '/v1/session'),
  signIn: (key) => json('POST', '/v1/session', { key }),
  signOut: () => json('DELETE', '/v1/session'),

  /** Reads the last bytes of a text, and says whether there is more before them. */
  async tail(rest, parameters, bytes) {
    const response = await request(route(rest, parameters), { headers: { Range: `bytes=-${bytes}` } });
    const cut = /^bytes [1-9]/.test(response.headers.get('Content-Range'));
    const text = response.ok ? await response.text() : '';
    return { text: cut ? text.slice(text.indexOf('\n') + 1) : text, cut };
  },
};

/** Makes a handler for catch that turns one code of error into null. */
export const ignoring = (code) => (error) => {
  if (error.code !== code) throw error;
  return null;
};
