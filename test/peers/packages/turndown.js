import TurndownService from 'turndown';

const HTML = `<h1>Caf&eacute;</h1><p>A <a href="/a_b" title="t">link</a>, <b>bold <i>text</b></i> and 2*3
<ol start="3"><li>one<ul><li>two</ul></ol><pre><code class="language-js">a &lt; b</code></pre>`;

export const answer = () =>
  new TurndownService({ headingStyle: 'atx', codeBlockStyle: 'fenced' }).turndown(HTML);

const early = await answer();

export const atTopLevel = () => early;
