// Pages are built from elements and text nodes, never from markup, so users' text stays text.

function build(element, classes, [first, ...rest]) {
  const hasAttributes = first?.constructor === Object;
  if (classes.length) element.setAttribute('class', classes.join(' '));
  element.handlers = {};
  for (const [name, value] of Object.entries(hasAttributes ? first : {})) {
    if (value == null || value === false) continue;
    if (name.startsWith('on')) element[name] = element.handlers[name] = value;
    else if (name === 'class') element.classList.add(...value.split(' ').filter(Boolean));
    else if (name === 'style') Object.entries(value).forEach(([key, text]) => element.style.setProperty(key, text));
    else element.setAttribute(name, value === true && !name.startsWith('aria-') ? '' : value);
  }
  for (const node of nodes(hasAttributes ? rest : [first, ...rest])) element.append(node);
  return element;
}

function nodes(children) {
  return children.flat(Infinity)
    .filter((child) => child != null && child !== false && child !== '')
    .map((child) => (child instanceof Node ? child : document.createTextNode(child)));
}

/** Makes an element, as in h('a.button', { href }, 'Open'). Lists of children are flattened, and absent ones left out. */
export function h(selector, ...content) {
  const [tag, ...classes] = selector.split('.');
  return build(document.createElement(tag), classes, content);
}

/** Is h for SVG. */
export function svg(selector, ...content) {
  const [tag, ...classes] = selector.split('.');
  return build(document.createElementNS('http://www.w3.org/2000/svg', tag), classes, content);
}

/** Replaces a parent's children with these very nodes. */
export function fill(parent, ...children) {
  parent.replaceChildren(...nodes(children));
}

/**
 * Makes a parent's children look like these, changing only what differs, so that a live page keeps its
 * focus, selection and scrolling. The given nodes may be thrown away: handlers must not refer to them.
 */
export function patch(parent, ...children) {
  const old = [...parent.childNodes];
  const fresh = nodes(children);
  fresh.forEach((node, i) => (old[i] ? update(old[i], node) : parent.append(node)));
  old.slice(fresh.length).forEach((node) => node.remove());
}

function update(old, fresh) {
  if (old.nodeName !== fresh.nodeName || old.dataset?.key !== fresh.dataset?.key) return old.replaceWith(fresh);
  if (old.nodeType === Node.TEXT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === 'open' || value === old.getAttribute(name)) continue;
    if (name === 'style') old.style.cssText = fresh.style.cssText;
    else if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  for (const name in { ...old.handlers, ...fresh.handlers }) old[name] = fresh.handlers[name] ?? null;
  old.handlers = fresh.handlers;
  patch(old, [...fresh.childNodes]);
}
