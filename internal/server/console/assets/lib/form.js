// Labelled controls, and the small notations that are typed into them.
import { h } from './dom.js';

export const field = (label, control, hint) => h('label.field', h('span', label), control, hint && h('small', hint));

export const row = (...fields) => h('div.fields', fields);

export const input = (name, value, attributes) => h('input', { name, value, autocomplete: 'off', spellcheck: 'false', ...attributes });

export const numberInput = (name, value, placeholder, min = 0) => input(name, value, { type: 'number', min, placeholder });

export const lines = (name, value, placeholder) => h('textarea.mono', { name, rows: 3, placeholder, spellcheck: 'false' }, value);

/** Offers choices, each a [value, text]. */
export function select(name, choices, chosen, attributes) {
  return h('select', { name, ...attributes }, choices.map(([value, text]) => h('option', { value, selected: value === chosen }, text)));
}

/** Offers choices, each a [value, text, explanation], side by side. */
export function radios(name, label, choices, chosen, onchange) {
  return h('div.choices', { role: 'radiogroup', 'aria-label': label, onchange }, choices.map(([value, text, about]) =>
    h('label', h('input', { type: 'radio', name, value, checked: value === chosen }), h('b', text), about && h('small', about))));
}

/** A button that asks for files. */
export function upload(text, take, multiple) {
  const onchange = async ({ target }) => {
    await take([...target.files]);
    target.value = '';
  };
  return h('label.button.small', text, h('input.unseen', { type: 'file', multiple, onchange }));
}

/** Reads a script as editors save them: UTF-8, or UTF-16 with its mark, and with any line ends. Null if it is not text. */
export function decode(data) {
  const encoding = { '255,254': 'utf-16le', '254,255': 'utf-16be' }[data.slice(0, 2)] ?? 'utf-8';
  try {
    const text = new TextDecoder(encoding, { fatal: true }).decode(data);
    return text.includes('\0') ? null : text.replace(/\r\n?/g, '\n');
  } catch {
    return null;
  }
}

const plainValue = /^(?!["\s])[^\r\n]*(?<!\s)$/;

/** Spells name=value lines. A value that a line could not hold as it is goes in JSON's quotes. */
export const joinPairs = (pairs = {}) => Object.entries(pairs).map(([name, value]) => `${name}=${plainValue.test(value) ? value : JSON.stringify(value)}`).join('\n');

export function splitPairs(text, what) {
  const entries = text.split('\n').filter((line) => line.trim()).map((line) => {
    const [, name, value] = line.match(/^\s*([^=\s]+)\s*=\s*(.*?)\s*$/) ?? [];
    if (!name) throw new Error(`${what}: "${line}" is not name=value.`);
    return [name, /^"([^"\\]|\\.)*"$/.test(value) ? JSON.parse(value) : value];
  });
  return entries.length ? Object.fromEntries(entries) : undefined;
}

/** Spells a command's words with a shell's quotes. */
export const joinWords = (words = []) => words.map((word) => (/^[^\s'"\\|&;<>]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)).join(' ');

export function splitWords(text, what) {
  const piece = /'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)|([^\s'"\\|&;<>]+)/gs;
  const word = new RegExp(`(?:${piece.source})+`, 'gs');
  const stray = text.replace(word, '').trim()[0];
  if (stray && '|&;<>'.includes(stray)) throw new Error(`${what}: no shell reads this, so ${stray} has no meaning. Use sh -c '…'.`);
  if (stray) throw new Error(`${what}: a ${stray} is not closed.`);
  const unquote = (_, single, double, escaped, plain) => single ?? double?.replace(/\\(["\\])/g, '$1') ?? escaped ?? plain;
  return (text.match(word) ?? []).map((quoted) => quoted.replace(piece, unquote));
}
