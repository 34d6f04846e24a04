// Builds the page's own elements. A string that is given here is always text, and never markup.

/**
 * @param {string} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 */
export function byId(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) {
    throw new TypeError(`the page has no ${type.name} called ${id}`);
  }
  return found;
}

/**
 * A sentence of whygpu's, in which `this` is code.
 * @param {string} text
 */
export function sentence(text) {
  return text.split(/`([^`]+)`/).map((piece, at) => at % 2 ? element('code', '', piece) : piece);
}

/**
 * Shows an answer that is no diagnosis, in the style of one.
 * @param {'good' | 'bad' | 'grey'} colour
 * @param {string} verdict
 * @param {string} summary
 * @param {...Node} rest
 */
export function showNotice(colour, verdict, summary, ...rest) {
  const sign = element('span', 'wg-sign', {good: '✓', bad: '✕', grey: '?'}[colour]);
  sign.setAttribute('aria-hidden', 'true');
  show(
      element(
          'div', 'whygpu', element('p', `wg-verdict wg-${colour}`, sign, ` ${verdict}`),
          element('p', 'wg-summary', ...sentence(summary)), ...rest),
      summary);
}

/** @param {string} message An error of the command's, which starts in lower case and has no full stop. */
export function showFailure(message) { showNotice('grey', 'No answer', message.replace(/^th(e|is) /, 'Th$1 ') + '.'); }

/**
 * @param {Node | string} answer
 * @param {string} summary What a screen reader says of it.
 */
export function show(answer, summary) {
  byId('answer', HTMLElement).replaceChildren(answer);
  byId('status', HTMLElement).textContent = summary;
  // A visitor may never have heard of the program that a command needs.
  for (const block of document.querySelectorAll('#answer pre')) {
    const packages = block.textContent?.match(/^whygpu versions ([\w -]+)$/)?.[1];
    if (packages) {
      const link = element('a', '', 'Ask the Versions form');
      link.setAttribute('href', `versions.html#${new URLSearchParams({packages})}`);
      block.parentElement?.before(element('p', '', link, ', which needs nothing installed. Or:'));
    }
    if (Array.from(block.children).some((line) => line.textContent?.startsWith('whygpu'))) {
      const link = element('a', '', 'the whygpu program');
      link.setAttribute('href', '#program');
      block.parentElement?.querySelector('.wg-caption span')?.append(', with ', link);
    }
  }
}

/**
 * Calls `action` when the typing pauses.
 * @param {() => void} action
 * @param {number} milliseconds
 */
export function afterPause(action, milliseconds) {
  let timer = 0;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, milliseconds);
  };
}
