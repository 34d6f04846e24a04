// Each report in a notebook brings this script, and one listener serves them all.
if (!('whygpuCopies' in document.documentElement.dataset)) {
  document.documentElement.dataset.whygpuCopies = '';
  document.addEventListener('click', async (event) => {
    const button = event.target instanceof Element ? event.target.closest('.whygpu .wg-copy') : null;
    const block = button?.closest('.wg-command')?.querySelector('pre');
    if (!button || !block) {
      return;
    }
    try {
      await navigator.clipboard.writeText(Array.from(block.children, (line) => line.textContent).join('\n'));
      button.textContent = 'Copied';
    } catch {
      // There is no clipboard without HTTPS, as on many a notebook's server.
      getSelection()?.selectAllChildren(block);
      button.textContent = document.execCommand('copy') ? 'Copied' : 'Selected: now copy it';
    }
    setTimeout(() => button.textContent = 'Copy', 3000);
  });
}
