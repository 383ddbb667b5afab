// The files that travel with a job: typed here, or uploaded.
import { fill, h } from '../lib/dom.js';
import { decode, field, input, upload } from '../lib/form.js';
import { bytes } from '../lib/format.js';
import { button, dialog, toast } from '../lib/ui.js';
import { editor } from './editor.js';

const mostBytes = 64 << 20;
const longestEdited = 1 << 20;

const toBytes = (base64) => Uint8Array.from(atob(base64), (c) => c.charCodeAt(0));

function toBase64(data) {
  let text = '';
  for (let i = 0; i < data.length; i += 8192) text += String.fromCharCode(...data.subarray(i, i + 8192));
  return btoa(text);
}

const encode = (text) => toBase64(new TextEncoder().encode(text));

/** Edits a definition's files. onScript hears of the file that takes the place of the starter. */
export function filesEditor(given, onScript) {
  const element = h('div.files');
  let files = given ?? [];
  let untouched = !given; // while it is, the files are a mode's starter
  let current = files[0];

  function put(file) {
    if (untouched && files.length === 1) {
      files = [];
      onScript(file.path);
    }
    untouched = false;
    files = [...files.filter(({ path }) => path !== file.path), current = file];
  }

  async function take(uploads) {
    for (const file of uploads) {
      if (file.size > mostBytes) return toast(`${file.name} is larger than the ${bytes(mostBytes)} that a job can take with it.`, 'is-failed');
      const data = new Uint8Array(await file.arrayBuffer());
      // A script that was saved on Windows would not run as it is. Data stays byte for byte.
      const script = /\.(sh|py)$/.test(file.name) && decode(data);
      put({ path: file.name, data: script ? encode(script) : toBase64(data), executable: true });
      draw();
    }
  }

  function create() {
    const name = input('file', '', { required: true, placeholder: 'main.sh' });
    dialog('New file', field('Name', name), 'Add', () => {
      if (!untouched && files.some(({ path }) => path === name.value)) throw new Error(`There is already a file named ${name.value}.`);
      put({ path: name.value, data: '', executable: true });
      draw();
    });
  }

  function remove() {
    files = files.filter((file) => file !== current);
    [current, untouched] = [files[0], false];
    draw();
  }

  function content(file) {
    const data = toBytes(file.data ?? '');
    const text = data.length <= longestEdited ? decode(data) : null;
    if (text === null) return h('p.muted.padded', `${file.path} (${bytes(data.length)}) is too large to edit here, or is not UTF-8 text. It is kept as it is.`);
    const onchange = (value) => {
      file.data = encode(value);
      untouched = false;
    };
    return editor({ name: 'script', label: file.path, language: file.path.endsWith('.sql') ? 'sql' : 'script', text, onchange }).element;
  }

  function draw() {
    const tab = (file) => button(file.path, () => {
      current = file;
      draw();
      element.querySelector('.chosen').focus();
    }, `small mono ${file === current ? 'chosen' : ''}`);
    fill(element, h('div.actions', files.map(tab), h('span.end', current && button('Remove', remove, 'small')), button('New file', create, 'small'), upload('Upload', take, true)),
      current ? content(current) : h('p.muted.padded', 'No files. Add one, or run a program that the server already has.'));
  }

  draw();
  return {
    element,
    read: () => files,
    /** Offers a mode's starter, unless the user has files of their own. */
    suggest(starter) {
      if (!untouched) return;
      files = Object.entries(starter).map(([path, text]) => ({ path, data: encode(text) }));
      [current] = files;
      draw();
    },
  };
}
