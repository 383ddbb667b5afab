// A text area over a coloured copy of its text, so that typing, undo and selection stay the browser's own.
import { h, patch } from '../lib/dom.js';

const longestColoured = 100_000;

const keywords = {
  sql: `add all alter and as asc between by case cast comment create cross delete desc distinct drop else end except exists explain external false from full
    group having if in inner insert intersect into is join lateral left lifecycle like limit merge not null on or order outer over overwrite partition partitioned
    right select set show table then true union update use using values view when where with`,
  script: 'as case class def do done elif else esac except fi for from if import in not print echo raise return then try while with',
};

/** Splits text into plain strings and coloured elements. */
export function colour(text, language) {
  if (text.length > longestColoured) return text;
  const sql = language === 'sql';
  const comment = sql ? /--.*|\/\*[^]*?(?:\*\/|$)/ : /(?<!\S)#.*/;
  const token = new RegExp(`(?<comment>${comment.source})|(?<string>'(?:[^'\\\\\\n]|\\\\.)*'|"(?:[^"\\\\\\n]|\\\\.)*")|(?<literal>\\$\\{[\\w.]*\\}|\\b\\d[\\d.]*\\b)` +
    `|(?<keyword>(?<![.\\w])(?:${keywords[language].split(/\s+/).join('|')})\\b)`, sql ? 'gi' : 'g');
  const pieces = [];
  let end = 0;
  for (const match of text.matchAll(token)) {
    pieces.push(text.slice(end, match.index), h('span', { class: Object.keys(match.groups).find((kind) => match.groups[kind]) }, match[0]));
    end = match.index + match[0].length;
  }
  return [pieces, text.slice(end)];
}

export const listing = (text, language) => h('pre.listing', { tabindex: 0 }, colour(text, language));

export function editor({ name, label, language, text = '', placeholder, onchange }) {
  const [numbers, copy] = [h('pre.numbers', { 'aria-hidden': true }), h('pre', { 'aria-hidden': true })];
  const draw = () => {
    patch(numbers, area.value.split('\n').map((_, i) => i + 1).join('\n'));
    patch(copy, colour(area.value, language), '\n');
  };
  const oninput = () => {
    draw();
    onchange?.(area.value);
  };
  const area = h('textarea', { name, placeholder, oninput, 'aria-label': label, wrap: 'off', spellcheck: 'false', autocapitalize: 'off' }, text);
  draw();
  return {
    area,
    element: h('div.editor', h('div', numbers, h('div.layers', copy, area))),
    set(value) {
      area.value = value;
      oninput();
    },
  };
}
